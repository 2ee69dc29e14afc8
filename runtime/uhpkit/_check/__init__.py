"""Black-box checks of any UHP server."""
