"""What the tests of pages share: hostile text, and a client that is not held to UHP."""

import httpx2

BROWSER = {"accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
HOSTILE = [
    "<script>window.ran = true</script>",
    "</title></style></code></pre><script>window.ran = true</script>",
    '"><img src=x onerror="window.ran = true">',
    "<svg><animate onbegin='window.ran = true' attributeName=x dur=1s>",
    "<iframe srcdoc='<script>parent.ran = true</script>'></iframe>",
    "<style>body { display: none }</style><base href='//outside.invalid'>",
    "<meta http-equiv=refresh content='0; url=//outside.invalid'>",
    "<form action='//outside.invalid'><input name=token></form>",
    "[a](javascript:window.ran=true) [b](JaVa&#83;cript:window.ran=true)",
    "[a](java&#9;script:window.ran=true) <javascript:window.ran=true>",
    "[a](data:text/html,x) [b](data:image/png;base64,AAAA) [c](file:///nowhere)",
    "[a](/v1/sessions) [b](//outside.invalid) [c](#/harnesses) [d](blob:x)",
    "![a](https://outside.invalid/a.png) [![b](https://outside.invalid/b)](https://a.invalid)",
    '[a](https://a.invalid "\\" onmouseover=\\"window.ran = true")',
    '```js" onclick="window.ran=true\n</code><script>window.ran = true</script>\n```',
    "| <script>window.ran = true</script> |\n|:-:|\n| <img src=x> |",
    "{{ 7 * 7 }} {% include 'page.css' %} \x00 \u202e",
]


def visitor(url):
    """A client with no token, which checks no reply."""
    return httpx2.Client(base_url=url, verify=False, trust_env=False, timeout=60)


def share(wire, response):
    """The path of a link to a response's session."""
    session_id = response["metadata"]["session_id"]
    return wire.ok("POST", f"/v1/sessions/{session_id}/share")["url"]
