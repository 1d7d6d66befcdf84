"""The one road from a source to its outputs, for the window and the command line alike."""
