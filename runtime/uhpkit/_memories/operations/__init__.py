"""What a member can do with memories, over HTTP or through an agent's tools."""
