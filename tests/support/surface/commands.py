"""The command line's commands, with their arguments and flags."""

import click

from uhpkit_cli.main import main


def entries():
    context = click.Context(main, info_name="uhpkit", **main.context_settings)
    return _describe_command(context)


def _describe_command(context):
    command, path = context.command, " ".join(_words(context))
    # These share a line, so that requiring one more changes a recorded entry.
    required = sorted(_label(each) for each in command.params if each.required)
    yield f"{path}: command, requires {', '.join(required) or 'nothing'}"

    parameters = command.get_params(context)
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        facts = _describe_parameter(argument)
        yield from (f"{path} argument {position}: {fact}" for fact in facts)
    for option in (each for each in parameters if isinstance(each, click.Option)):
        *others, name = sorted(option.opts, key=len)
        facts = [f"also {each}" for each in others]
        facts += [f"negated by {each}" for each in option.secondary_opts]
        facts += _describe_parameter(option)
        yield from (f"{path} {name}: {fact}" for fact in facts)

    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            subcommand = command.get_command(context, name)
            yield from _describe_command(click.Context(subcommand, context, name))


def _label(parameter):
    if isinstance(parameter, click.Argument):
        return "an argument"
    return max(parameter.opts, key=len)


def _words(context):
    return [*(_words(context.parent) if context.parent else []), context.info_name]


def _describe_parameter(parameter):
    info = parameter.to_info_dict()
    if info.get("is_flag"):
        kind = "flag"
    elif info["multiple"] or info["nargs"] != 1:
        kind = "many values"
    else:
        kind = "one value"
    default = info["default"]
    yield kind if default is None else f"{kind}, default {_show(default)}"
    yield from (f"may be {each}" for each in info["type"].get("choices", ()))
    if info["envvar"]:
        yield f"read from {info['envvar']}"


def _show(default):
    return "of its own" if callable(default) else default
