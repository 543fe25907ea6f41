"""The `colpo-export` command. Each subcommand imports only what it needs."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from colpo.device.errors import BadInput, exit_status


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return exit_status("colpo-export", lambda: _run(args))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("colpo-export", description="Make int8 bundles for colpo.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    phantoms = commands.add_parser("phantoms", help="write simulated pictures and a manifest")
    phantoms.add_argument("folder", type=Path, metavar="DIR")
    phantoms.add_argument("--patients", type=int, default=200, metavar="N")
    phantoms.add_argument("--seed", type=int, default=0, help="another seed gives other patients")
    phantoms.set_defaults(command=_phantoms)

    train = commands.add_parser("train", help="make a bundle from a manifest")
    train.add_argument("manifest", type=Path, metavar="MANIFEST")
    train.add_argument("--out", type=Path, required=True, metavar="BUNDLE")
    train.add_argument("--recipe", default="parallel", metavar="NAME", help="or a TOML file")
    train.add_argument("--weights", metavar="DIR", help="holds ResNet-18's model.safetensors")
    train.set_defaults(command=_train)

    validate = commands.add_parser("validate", help="test a bundle, and admit a camera to it")
    validate.add_argument("bundle", type=Path, metavar="BUNDLE")
    validate.add_argument("manifest", type=Path, metavar="MANIFEST")
    validate.add_argument("--camera", required=True, metavar="NAME")
    validate.set_defaults(command=_validate)
    return parser


def _run(args: argparse.Namespace) -> int:
    try:
        return int(args.command(args))
    except ModuleNotFoundError as error:
        raise BadInput(f"{error.name} is missing; install colpo with its [export] extra") from error


def _phantoms(args: argparse.Namespace) -> int:
    from colpo.export.phantoms import write_phantoms

    if args.patients < 1 or args.seed < 0:
        raise BadInput("--patients must be at least 1, and --seed at least 0")
    print(write_phantoms(args.folder, args.patients, args.seed))
    return 0


def _train(args: argparse.Namespace) -> int:
    from colpo.export.parity import ExportFailed
    from colpo.export.recipe import read_recipe
    from colpo.export.training import train

    recipe = read_recipe(args.recipe)
    recipe = msgspec.structs.replace(recipe, weights=args.weights or recipe.weights)
    try:
        print(*train(args.manifest, args.out, recipe, Path(args.recipe).stem), sep="\n")
    except ExportFailed as error:
        print(f"colpo-export: no bundle was written. {error}", file=sys.stderr)
        return 1
    print(f"Wrote {args.out}. It gives no outcome until `colpo-export validate` admits a camera.")
    return 0


def _validate(args: argparse.Namespace) -> int:
    from colpo.export.validation import validate

    validation = validate(args.bundle, args.manifest, args.camera)
    print(validation)
    return 1 if validation.shortfalls else 0
