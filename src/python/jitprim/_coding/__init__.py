"""Turns the strings and functions of a call into code, with its bindings."""
