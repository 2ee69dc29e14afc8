"""What a build needs to know of apt, npm and pip, and of projects that use them."""
