"""A group of commands that lists its subject if no command is named."""

import click

_HANDED_ON = "uhpkit.options_handed_on"


class ListingGroup(click.Group):
    """A group that runs `list` by default, and hands its options on to the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        asks_for_help = bool(args) and args[0] in ctx.help_option_names
        if not (asks_for_help or ctx.resilient_parsing):
            args = self._command_first(ctx, args)
            ctx.meta[_HANDED_ON] = True
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        declared = super().get_params(ctx)
        if ctx.meta.get(_HANDED_ON):
            return [each for each in declared if each not in self.params]
        return declared

    def _command_first(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and not args[0].startswith("-"):
            return args
        listing = self.commands["list"]
        if not any(isinstance(each, click.Argument) for each in listing.params):
            _, rest, _ = listing.make_parser(ctx).parse_args(list(args))
            if rest:
                return [rest[0], *args[: -len(rest)], *rest[1:]]
        return ["list", *args]
