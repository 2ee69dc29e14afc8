"""The agent's side of Memories, for one task.

`priming` tells the agent what it has, `memory` and `tools` let it read and write, and
`observing` keeps the turn. Whatever a model is shown goes through `showing`.
"""
