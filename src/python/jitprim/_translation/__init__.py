"""Turns Python functions into C++. It is imported when the first one is given."""
