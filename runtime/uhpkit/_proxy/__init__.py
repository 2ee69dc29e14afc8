"""The proxy that is the only way out of a sandbox with a network of its own.

`access` says what one program is given beyond the operator's list, and `policy` decides
on each destination. `listening` accepts a task's connections, `serving` answers each,
`dialing` makes the outgoing ones, and `relaying` moves HTTP messages and bytes between them.
"""
