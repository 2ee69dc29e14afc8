"""The ASGI app: middleware, authentication, and the services behind generated routes."""
