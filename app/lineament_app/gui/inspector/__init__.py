"""The inspector: one frozen frame, fitted by two methods, a step at a time."""
