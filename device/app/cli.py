"""The `colpo` command. Each subcommand imports only what it needs."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

from colpo.device.app.qa import add_commands
from colpo.device.errors import BadInput, exit_status

_DATA = Path(os.getenv("STATE_DIRECTORY", "/var/lib/colpo"))
CACHE = Path("/var/cache/colpo")  # as in colpo.service


def main(argv: Sequence[str] | None = None) -> int:
    # By hand, the service's user shares its compiled kernels. Root would leave it files that it
    # could not replace.
    if CACHE.is_dir() and CACHE.stat().st_uid == os.geteuid():
        os.environ.setdefault("NUMBA_CACHE_DIR", str(CACHE / "kernels"))
        os.environ.setdefault("XDG_CACHE_HOME", str(CACHE))
    args = _parser().parse_args(argv)
    return exit_status("colpo", lambda: args.command(args))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("colpo", description="A cervical screening device.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="run the device on its simulator")
    demo.add_argument("--headless", action="store_true", help="play a script, and exit")
    demo.add_argument("--data", type=Path, metavar="DIR", help="keep its records here")
    demo.add_argument("--language", choices=("en", "fr", "es"), default="en")
    demo.add_argument("--size", choices=("800x480", "1280x720"), default="800x480")
    demo.add_argument("--screenshots", type=Path, metavar="DIR", help="save the script's screens")
    demo.add_argument("--replay", type=Path, metavar="DIR", help="show photographs, not phantoms")
    demo.add_argument("--bundle", type=Path, metavar="DIR")
    demo.set_defaults(command=_demo)

    for name, command, purpose in (
        ("run", _run, "run the device; this is the boot service"),
        ("doctor", _doctor, "put each part to work, and name the fix"),
        ("bench", _bench, "time each stage on this board"),
        ("lights-off", _lights_off, "switch the ring off after a crash"),
    ):
        appliance = commands.add_parser(name, help=purpose)
        appliance.add_argument("--config", type=Path, metavar="FILE")
        appliance.add_argument("--data", type=Path, default=_DATA, metavar="DIR")
        appliance.set_defaults(command=command)
    commands.choices["doctor"].add_argument(
        "--software", action="store_true", help="leave the hardware alone"
    )
    commands.choices["doctor"].add_argument(
        "--report",
        metavar="FILE",
        help="also write a report with no patient data; - is standard output, "
        "as in `sudo -u colpo colpo doctor --report - > report.txt`",
    )
    commands.choices["bench"].add_argument("--bundle", type=Path, metavar="DIR")

    analyse = commands.add_parser("analyse", help="assess picture files")
    analyse.add_argument("white", type=Path, metavar="WHITE", help="white light, after acid")
    analyse.add_argument("--green", type=Path, metavar="F", help="green light, after acid")
    analyse.add_argument("--before", type=Path, metavar="F", help="white light, before acid")
    analyse.add_argument("--iodine", type=Path, metavar="F", help="white light, after iodine")
    analyse.add_argument(
        "--film", type=Path, metavar="FILE", help="a stored film, or a video of the whitening"
    )
    analyse.add_argument("--bundle", type=Path, metavar="DIR")
    analyse.add_argument("--camera", metavar="NAME", help="the camera that took the pictures")
    analyse.add_argument("--json", action="store_true")
    analyse.add_argument("--picture", type=Path, metavar="OUT.png", help="draw the assessment")
    analyse.set_defaults(command=_analyse)

    whitening = commands.add_parser("whitening", help="measure whitening over time in a video")
    whitening.add_argument("clip", type=Path, metavar="CLIP", help="starts before the acid acts")
    whitening.add_argument("--json", action="store_true")
    whitening.add_argument("--picture", type=Path, metavar="OUT.png", help="draw maps and curve")
    whitening.set_defaults(command=_whitening)

    office = commands.add_parser("office", help="open the supervisor's office in the browser")
    place = office.add_mutually_exclusive_group()
    place.add_argument("--data", type=Path, metavar="DIR", help="keep the programme here")
    place.add_argument("--demo", action="store_true", help="open a made-up programme")
    office.add_argument("--port", type=_port, default=0, metavar="N", help="by default, a free one")
    office.add_argument("--no-browser", action="store_true", help="only print the address")
    office.add_argument("--sticks", type=Path, metavar="DIR", help="each folder in it is a stick")
    office.set_defaults(command=_office)

    add_commands(commands.add_parser("qa", help="exports, reports, keys and backups"))

    records = commands.add_parser("records", help="read the device's records")
    actions = records.add_subparsers(required=True, metavar="ACTION")
    for name, reading, purpose in (
        ("list", _list, "list the exams"),
        ("due", _due, "list the women who need care, the most urgent first"),
        ("verify", _verify, "check every record and picture"),
        ("rebuild", _rebuild, "mend the database and the logs from each other; stop colpo first"),
    ):
        action = actions.add_parser(name, help=purpose)
        action.add_argument("--data", type=Path, required=True, metavar="DIR")
        action.add_argument("--json", action="store_true")
        action.set_defaults(command=reading)
    actions.choices["due"].add_argument(
        "--on", type=_day, metavar="YYYY-MM-DD", help="as on this day; later records are left out"
    )
    for name, securing, purpose in (
        ("encrypt", _encrypt, "have the records encrypted when a supervisor next signs in"),
        ("unlock", _unlock, "open encrypted records with the recovery code, which it asks for"),
    ):
        action = actions.add_parser(name, help=purpose)
        action.add_argument("--data", type=Path, required=True, metavar="DIR")
        action.set_defaults(command=securing)
    actions.choices["unlock"].add_argument(
        "--key", type=Path, metavar="FILE", help="use the programme's key instead"
    )
    return parser


def _day(text: str) -> date:
    with suppress(ValueError):
        if str(day := date.fromisoformat(text)) == text:
            return day
    raise argparse.ArgumentTypeError(f"{text!r} is not a date of the form YYYY-MM-DD")


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")
    return int(text)


def _office(args: argparse.Namespace) -> None:
    from colpo.office.web.serving import open_office

    if not args.demo:
        open_office(args.data, args.sticks, args.port, browser=not args.no_browser)
    elif args.sticks:
        raise BadInput("--demo reads no sticks; leave --sticks out")
    else:
        from colpo.office.demo.opening import open_demo

        open_demo(args.port, browser=not args.no_browser)


def _demo(args: argparse.Namespace) -> None:
    from colpo.device.analysis.bundle import BUILT_IN
    from colpo.device.app.demo import Demo

    width, height = map(int, args.size.split("x"))
    folders = args.data, args.screenshots, args.replay, args.bundle or BUILT_IN
    Demo(args.headless, *folders, args.language, (width, height)).run()


def _run(args: argparse.Namespace) -> int:
    gc.disable()  # what imports make lasts for ever, so searching it for garbage is time lost
    from colpo.device.app.service import run

    gc.freeze()
    gc.enable()
    return run(args.config, args.data)


def _doctor(args: argparse.Namespace) -> int:
    from colpo.device.app.doctor.report import consult

    return consult(args.config, args.data, args.report, hardware=not args.software)


def _bench(args: argparse.Namespace) -> int:
    from colpo.device.app.bench import bench
    from colpo.device.app.settings import read_settings
    from colpo.device.usb.installed import bundle_folder

    folder = args.bundle or bundle_folder(args.data)
    print(*bench(folder, read_settings(args.config).camera), sep="\n")
    return 0


def _lights_off(args: argparse.Namespace) -> int:
    from colpo.device.app.hardware import open_rig
    from colpo.device.app.settings import read_settings

    with closing(open_rig(read_settings(args.config))) as rig:  # opening a part switches it off
        print(*rig.missing, sep="\n", end="", file=sys.stderr)
    return 1 if rig.missing else 0


def _list(args: argparse.Namespace) -> None:
    from colpo.device.records import listing
    from colpo.device.records.recovery import read_records

    with closing(read_records(args.data)) as records:
        entries = listing.entries(records)
        sys.stdout.writelines(listing.as_json(entries) if args.json else map(listing.line, entries))


def _due(args: argparse.Namespace) -> None:
    from colpo.device.records import due

    on = args.on or date.today()
    women, losses = due.worklist(args.data, on, as_then=bool(args.on))
    sys.stderr.writelines(f"colpo: {args.data}: {loss}\n" for loss in losses)
    print(json.dumps(due.as_json(women, on)) if args.json else due.as_text(women, on))


def _verify(args: argparse.Namespace) -> int:
    from colpo.device.records.verify import verify

    problems = verify(args.data)
    words = "\n".join(problems) or "Every record and picture is whole."
    print(json.dumps({"ok": not problems, "problems": problems}) if args.json else words)
    return 1 if problems else 0


def _rebuild(args: argparse.Namespace) -> int:
    from colpo.device.records.rebuilding import rebuild_on_request

    losses = rebuild_on_request(args.data)
    words = "\n".join(losses) or "Rebuilt. Nothing is lost."
    print(json.dumps({"ok": not losses, "losses": losses}) if args.json else words)
    return 1 if losses else 0


def _encrypt(args: argparse.Namespace) -> None:
    from colpo.device.app.encryption import encrypt

    print(encrypt(args.data))


def _unlock(args: argparse.Namespace) -> None:
    from colpo.device.app.encryption import unlock

    print(unlock(args.data, args.key))


def _analyse(args: argparse.Namespace) -> None:
    from colpo.device.analysis import sheet, summary
    from colpo.device.analysis.analyse import analyse
    from colpo.device.analysis.assessment import Context
    from colpo.device.analysis.bundle import BUILT_IN, load_bundle
    from colpo.device.analysis.film.reading import read_film
    from colpo.device.analysis.pictures import read_picture, write_picture
    from colpo.device.analysis.preprocessing import Pair

    pair = Pair(read_picture(args.white), read_picture(args.green) if args.green else None)
    before, iodine = (read_picture(path) if path else None for path in (args.before, args.iodine))
    bundle, film = load_bundle(args.bundle or BUILT_IN), read_film(args.film) if args.film else None
    for reason in film.reasons if film else ():
        print(f"colpo: {args.film}: {reason.value}", file=sys.stderr)
    if not args.camera and (valid := ", ".join(bundle.card.cameras)):
        print(f"colpo: an outcome needs --camera; the bundle is valid for {valid}", file=sys.stderr)
    context = Context(before, iodine, film.features if film else {})
    assessment = analyse(pair, bundle, args.camera, context)
    if args.picture:
        write_picture(args.picture, sheet.as_picture(pair, iodine, assessment))
    print(json.dumps(summary.as_json(assessment)) if args.json else summary.as_text(assessment))


def _whitening(args: argparse.Namespace) -> None:
    from colpo.device.app.whitening import report

    print(report(args.clip, args.picture, as_json=args.json))
