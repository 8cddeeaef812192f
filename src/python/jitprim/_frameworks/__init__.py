"""Calls that PyTorch or JAX traces or differentiates. Nothing here is imported until one does.

A call is taken apart into a template and its leaves (templates.py), which a framework can hold in
its graph. Running it on stand-ins gives the shapes of its results and its launches (stand_ins.py).
"""
