"""Tries awkward values in every field of a tenant's objects on a running mesh, and reports what harms another team."""
