"""Reads a response's output in a form that is short to compare."""

import json


def transcript(response):
    """A tuple for each item: its kind, and what it says."""
    return [_line(item) for item in response.output]


def _line(item):
    match item.type:
        case "message":
            return ("says", item.content[0].text)
        case "reasoning":
            return ("thinks", item.summary[0].text)
        case "function_call":
            return ("calls", item.name, json.loads(item.arguments))
    return ("fails" if item.status == "failed" else "gets", item.output)


def results(response):
    return [_line(e) for e in response.output if e.type == "function_call_output"]


def notices(response):
    return [each.message for each in response.metadata.uhpkit_notices or ()]
