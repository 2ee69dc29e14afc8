"""Makes one document of a user's files, so that later stages see only local pointers.

`bundling` copies the first file and what it refers to. For that, `files` opens other
files, `locating` finds a reference's target, `dynamic` settles `$dynamicRef`, and `naming`
names the components that are added.
"""
