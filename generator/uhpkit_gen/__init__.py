"""The generator, which turns OpenAPI and JSON Schema documents into Python packages.

A document passes through three stages, which `pipeline` runs in order:

    openapi   load it, apply overlays and validate it
    ir        describe the types and operations to generate
    python    name them, render the modules and write them

`bundle` reads the protocol versions that ship with uhpkit. The command line uses only
`pipeline`, `checking`, `diff`, `versions`, `scaffold` and `errors`, and nothing else
may use this package.
"""
