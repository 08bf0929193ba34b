"""Writes the Fortran bindings and the other ABIs from functions.txt and constants.txt."""
