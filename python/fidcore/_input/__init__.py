"""Turns arguments into checked columns and options, and words the errors about them."""
