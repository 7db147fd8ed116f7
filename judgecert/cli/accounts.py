from typing import Annotated

import typer

from judgecert.cli.site import ActingUser, acting, aside, open_site, say

commands = typer.Typer()
user = typer.Typer(help="Add and change users.", no_args_is_help=True)
token = typer.Typer(help="Create and revoke tokens.", no_args_is_help=True)
commands.add_typer(user, name="user", rich_help_panel="Access")
commands.add_typer(token, name="token", rich_help_panel="Access")

Roles = Annotated[
    list[str], typer.Option("--role", help="producer, operator, reviewer, approver or auditor; may be repeated.")
]
# `--role reviewer approver` reads as naturally as the option given twice.
MoreRoles = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]


@user.command("add")
def add_user(
    name: str,
    role: Roles,
    more: MoreRoles = None,
    service: Annotated[bool, typer.Option("--service", help="A program, which uses tokens and never logs in.")] = False,
    as_user: ActingUser = None,
) -> None:
    """Add a user, and print a one-time link with which they set a password."""
    actor = acting(as_user)
    from core.accounts import links, users

    added = users.add_user(name=name, roles=role + (more or []), service=service, actor=actor)
    aside(f"Added {name} ({', '.join(added.roles)}).")
    say(f"Next: judgecert token create {name}" if service else f"Set a password: {links.password_link(added)}")


@user.command("roles")
def set_roles(name: str, role: Roles, more: MoreRoles = None, as_user: ActingUser = None) -> None:
    """Replace a user's roles."""
    actor = acting(as_user)
    from core.accounts import users

    users.set_roles(users.find_user(name), role + (more or []), actor=actor)


@user.command("link")
def password_link(name: str, as_user: ActingUser = None) -> None:
    """Print a new one-time link with which a user sets their password. Any earlier link stops working."""
    actor = acting(as_user)
    from core.accounts import links, users

    say(links.reset_link(users.find_user(name), actor=actor))


@user.command("deactivate")
def deactivate(name: str, as_user: ActingUser = None) -> None:
    """End a user's logins, tokens and leases."""
    actor = acting(as_user)
    from core.accounts import users
    from core.prose import count

    person = users.find_user(name)
    say(f"{person.name} is deactivated, and {count(users.deactivate(person, actor=actor), 'token')} revoked.")


@user.command("reactivate")
def reactivate(name: str, as_user: ActingUser = None) -> None:
    """Let a user back in. They need a new password link and new tokens."""
    actor = acting(as_user)
    from core.accounts import users

    users.reactivate(users.find_user(name), actor=actor)


@user.command("list")
def list_users() -> None:
    """List the users and their roles."""
    open_site()
    from core.models import User

    for one in User.objects.order_by("name"):
        kind = "" if one.is_active else " (deactivated)"
        say(f"{one.name}: {', '.join(one.roles)}{' (service)' * one.is_service}{kind}")


@token.command("create")
def create_token(
    name: str,
    days: Annotated[int | None, typer.Option(min=1, max=3650, help="Expire after this many days.")] = None,
    surface: Annotated[list[str] | None, typer.Option(help="Limit it to a surface; may be repeated.")] = None,
    as_user: ActingUser = None,
) -> None:
    """Print a new token for the user NAME. It has that user's roles, and is shown only this once."""
    actor = acting(as_user)
    from core.accounts import tokens, users
    from judges.cells import find_surface

    surfaces = [find_surface(one).name for one in surface or ()]
    say(tokens.create_token(users.find_user(name), actor=actor, days=days, surfaces=surfaces))


@token.command("revoke")
def revoke_token(
    which: Annotated[str, typer.Argument(help="A token, its prefix, or a user's name for all of theirs.")],
    as_user: ActingUser = None,
) -> None:
    """Stop a token from working, at once."""
    actor = acting(as_user)
    from core.accounts import tokens, users

    found = tokens.find_tokens(which, users.user_named(which))
    tokens.revoke_tokens(found, actor=actor)
    say(*(f"Revoked {one.prefix}… of {one.user.name}." for one in found))


@token.command("list")
def list_tokens() -> None:
    """List the tokens in use, by their prefixes."""
    open_site()
    from core.accounts import tokens

    say(*(f"{one.prefix} {one.user.name} {one.created_at:%Y-%m-%d}" for one in tokens.usable_tokens()))
