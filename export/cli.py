"""The `colpo-export` command. Each subcommand imports only what it needs."""

import argparse
import json
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from colpo.device.errors import BadInput, exit_status

_Args = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return exit_status("colpo-export", lambda: _run(args))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("colpo-export", description="Make int8 bundles for colpo.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        command: Callable[[_Args], int | None], purpose: str, *paths: str
    ) -> argparse.ArgumentParser:
        one = commands.add_parser(command.__name__[1:], help=purpose)
        for name in paths:
            required = {"required": True} if name == "--out" else dict[str, Any]()
            one.add_argument(name, type=Path, metavar=name.strip("-").upper(), **required)
        one.set_defaults(command=command)
        return one

    phantoms = add(_phantoms, "write simulated pictures and a manifest", "dir")
    phantoms.add_argument("--patients", type=int, default=200, metavar="N")
    phantoms.add_argument("--seed", type=int, default=0, help="another seed gives other patients")
    phantoms.add_argument("--films", action="store_true", help="also film each one's whitening")
    phantoms.add_argument(
        "--hard", action="store_true", help="add what fools people, and noise in the labels"
    )
    phantoms.add_argument(
        "--biopsies", type=int, metavar="N", help="with --hard: only N visits have histology"
    )
    phantoms.add_argument(
        "--plain", type=int, default=0, metavar="N", help="with --hard: N plain phantoms besides"
    )
    phantoms.add_argument(
        "--capillaries", action="store_true", help="with --hard: a sign that only green light shows"
    )
    importing = add(_import, "write a manifest for a public collection", "--out")
    importing.add_argument(
        "kind", metavar="KIND", help="annocerv, coco, iarc, intel, malhari or nigeria"
    )
    importing.add_argument("source", type=Path, metavar="SOURCE")
    for name, use in (("--cervix", "box"), ("--lesion", "mask")):
        purpose = f"coco: the classes that give the {use}"
        importing.add_argument(name, action="extend", nargs="+", metavar="CLASS", help=purpose)
    importing.add_argument(
        "--drawn-on",
        choices=("upright", "stored"),
        help="coco: whether shapes were drawn after EXIF's turn, or before it",
    )
    checking = add(_check, "report a manifest's problems, and what to do next", "manifest")
    checking.add_argument("--json", action="store_true")
    checking.add_argument(
        "--sheet", type=Path, metavar="OUT.png", help="draw every box and mask on its picture"
    )
    checking.add_argument(
        "--bundle", type=Path, metavar="DIR", help="let its scores help choose visits to review"
    )
    checking.add_argument("--review", type=int, default=20, metavar="N", help="visits to list")
    train = add(_train, "make a bundle from a manifest", "manifest", "--out")
    train.add_argument("--recipe", metavar="NAME", help="or a TOML file")
    validate = add(_validate, "test a bundle, and admit a camera to it", "bundle", "manifest")
    validate.add_argument("--camera", required=True, metavar="NAME")
    compare = add(_compare, "train several recipes, and print their table", "manifest", "--out")
    recipes = "recipes, or the sets skerrett, cho and methods"
    compare.add_argument("--recipe", nargs="+", default=["skerrett"], metavar="NAME", help=recipes)
    compare.add_argument("--seeds", type=int, default=1, metavar="N")
    compare.add_argument("--test", type=Path, metavar="MANIFEST", help="test on these visits")
    for trainer in (train, compare):
        trainer.add_argument("--weights", metavar="DIR", help="holds ResNet-18's model.safetensors")
        trainer.add_argument("--teacher", metavar="DIR", help="holds DINOv2's model.safetensors")
        trainer.add_argument(
            "--changes", type=Path, metavar="FILE", help="TOML laid over the recipe"
        )
    add(_features, "write a row of features for each visit", "manifest", "--out", "--bundle")
    return parser


def _run(args: _Args) -> int | None:
    command: Callable[[_Args], int | None] = args.command
    try:
        return command(args)
    except ModuleNotFoundError as error:
        raise BadInput(f"{error.name} is missing; install colpo with its [export] extra") from error


def _phantoms(args: _Args) -> None:
    from colpo.export.phantoms import write_hard_phantoms, write_phantoms

    if args.patients < 1 or min(args.seed, args.plain) < 0:
        raise BadInput("--patients must be at least 1, and --seed and --plain at least 0")
    if (args.biopsies is not None or args.plain or args.capillaries) and not args.hard:
        raise BadInput("--biopsies, --plain and --capillaries go with --hard")
    if not 0 <= (args.biopsies or 0) <= args.patients:
        raise BadInput(f"--biopsies must be from 0 to {args.patients}, the number of --patients")
    hard = partial(
        write_hard_phantoms, biopsies=args.biopsies, plain=args.plain, capillaries=args.capillaries
    )
    write = hard if args.hard else write_phantoms
    print(write(args.dir, args.patients, args.seed, films=args.films))


def _import(args: _Args) -> None:
    from colpo.export.importers import IMPORTERS, coco
    from colpo.export.manifest import write_manifest

    if args.kind not in IMPORTERS:
        raise BadInput(f"{args.kind}: no such kind; give one of {', '.join(IMPORTERS)}")
    if args.out.exists():
        raise BadInput(f"{args.out}: already there; it may hold your edits, so it is left alone")
    masks = args.out.with_name(f"{args.out.stem}-masks")
    importer = IMPORTERS[args.kind]
    if args.cervix or args.lesion or args.drawn_on:
        if args.kind != "coco":
            raise BadInput("--cervix, --lesion and --drawn-on are for the kind coco only")
        choices = coco.Choices(args.cervix or [], args.lesion or [], args.drawn_on)
        importer = partial(coco.rows, choices=choices)
    if not (rows := list(importer(args.source, masks))):
        raise BadInput(f"{args.source}: holds no pictures in the layout of {args.kind}")
    print(f"Wrote {args.out}: {write_manifest(args.out, rows)} rows.")
    if any(row.get("box") or row.get("mask") for row in rows):
        _suggest_sheet(args.out)


def _suggest_sheet(manifest: Path) -> None:
    command = shlex.join(["colpo-export", "check", str(manifest), "--sheet", "sheet.png"])
    print(f"To see the boxes and masks that training will read: {command}", file=sys.stderr)


def _check(args: _Args) -> None:
    from colpo.device.analysis.pictures import require_picture_name
    from colpo.export.advice import advise
    from colpo.export.checking import check
    from colpo.export.contact_sheet import write_sheets
    from colpo.export.validation import scoring

    if args.sheet:
        require_picture_name(args.sheet)
    if args.review < 0:
        raise BadInput("--review must be at least 0")
    scorer = scoring(args.bundle) if args.bundle else None  # before the pictures are read
    advice = advise(checked := check(args.manifest), scorer, args.review)
    summary = checked.summary() | advice.summary()
    counts = "{patients} patients, {visits} visits: {labels}".format(**summary)
    if sources := ", ".join(f"{name} {n}" for name, n in checked.label_sources().items()):
        counts += f"\nLabels for the detector and the outline: {sources}"
    print(
        json.dumps(summary) if args.json else "\n".join([counts, *checked.lines(checked.warnings)])
    )
    if not args.json:
        print(*advice.lines(), sep="\n")
    if args.sheet:
        for page in write_sheets(checked.visits, args.sheet):
            print(f"Wrote {page}.", file=sys.stderr)
    elif any(visit.box or visit.mask for visit in checked.visits):
        _suggest_sheet(args.manifest)
    if checked.problems:
        raise BadInput("\n".join(checked.lines(checked.problems)))


def _changes(args: _Args) -> dict[str, Any]:
    from colpo.device.files.toml import read_toml
    from colpo.export.recipe import merge

    changes = read_toml(args.changes, dict[str, Any]) if args.changes else {}
    if args.teacher:
        changes = merge(changes, {"unlabelled": {"teacher": args.teacher}})
    return changes | ({} if args.weights is None else {"weights": args.weights})


def _train(args: _Args) -> int:
    from colpo.device.analysis.admission import MIN_PATIENTS
    from colpo.export.checking import read_manifest
    from colpo.export.default import default_recipe
    from colpo.export.manifest import Biopsied, as_row, write_manifest
    from colpo.export.parity import ExportFailed
    from colpo.export.processes import rank
    from colpo.export.recipe import read_recipe
    from colpo.export.training import train

    recipe = read_recipe(args.recipe or "parallel", _changes(args))
    checked, out = read_manifest(args.manifest), args.out.resolve()
    if not args.recipe:
        recipe = default_recipe(checked, _changes(args))
    work = out.with_name(f"{out.name}-checkpoints-{rank()}")
    try:
        trained = train(checked, out, recipe, work)
    except ExportFailed as error:
        print(f"colpo-export: no bundle was written. {error}", file=sys.stderr)
        return 1
    shutil.rmtree(work)
    if rank() == 0:
        print(*(made.parity for made in trained.networks.values()), sep="\n")
        if trained.thresholds:
            print(f"Its thresholds rest on {Biopsied.of(trained.split.tuning)}.")
        print(f"Wrote {args.out}, by the recipe {recipe.name}.", end=" ")
        print("It gives no outcome until `validate` admits a camera.")
        if trained.split.test:
            write_manifest(
                test := out.with_name(f"{out.name}-test.csv"), map(as_row, trained.split.test)
            )
            print(f"The {len(trained.split.test)} visits that it never saw are in {test}.")
            held = Biopsied.of(trained.split.test)
            print(f"They hold {held}; validation needs {MIN_PATIENTS} of each.")
    return 0


def _validate(args: _Args) -> int:
    from colpo.export import model_card
    from colpo.export.validation import validate

    print(validation := validate(args.bundle, args.manifest, args.camera))
    print(f"The model card is {model_card.path(args.bundle)}.")
    return 0 if validation.passed else 1


def _compare(args: _Args) -> None:
    from colpo.export.checking import read_manifest
    from colpo.export.comparing import compare

    checked, test = read_manifest(args.manifest), read_manifest(args.test) if args.test else None
    for line in compare(checked, args.recipe, _changes(args), args.seeds, args.out, test):
        print(line, flush=True)


def _features(args: _Args) -> None:
    from colpo.device.analysis.bundle import BUILT_IN, load_bundle
    from colpo.export.features import write_features

    count = write_features(args.manifest, load_bundle(args.bundle or BUILT_IN), args.out)
    print(f"Wrote {args.out}: {count} rows.")
