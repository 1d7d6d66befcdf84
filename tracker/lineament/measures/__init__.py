"""From the raw fit of a face to the values that users read."""
