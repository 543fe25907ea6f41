"""The colours and sizes of everything on the screen."""


def style(scale: float) -> str:
    """Sizes are given for a screen 480 pixels high, where 52 is about 10 mm: a gloved finger."""

    def px(size: float) -> str:
        return f"{round(size * scale)}px"

    return f"""
    Window {{ background: #12161c; }}
    QLabel {{ color: #eef2f6; font-family: "DejaVu Sans"; font-size: {px(18)}; }}
    QLabel[role=title] {{ font-size: {px(22)}; font-weight: bold; }}
    QLabel[role=notice] {{ font-size: {px(24)}; padding: {px(24)}; }}
    QLabel[role=large] {{ font-size: {px(32)}; font-weight: bold; }}
    QLabel[role=small] {{ font-size: {px(15)}; color: #b4c0cc; }}
    QLabel[role=strong] {{ font-weight: bold; }}
    QLabel[role=warning] {{ color: #ffd166; font-size: {px(16)}; }}
    QLabel[role=good] {{ color: #7fe0b0; font-weight: bold; }}
    QLabel[role=entry] {{ font-size: {px(28)}; background: #05070a; padding: {px(4)} {px(10)}; }}
    QLabel[role=mark] {{ background: #ffd166; color: black; font-size: {px(15)};
        font-weight: bold; padding: {px(2)} {px(8)}; border-radius: {px(4)}; }}
    QLabel[role=alarm] {{ background: #8f1d22; font-size: {px(14)}; padding: {px(3)} {px(8)}; }}
    Key {{ background: #2a3441; border: {px(3)} solid transparent; border-radius: {px(9)};
        min-height: {px(46)}; outline: none; }}
    Key QLabel {{ font-size: {px(17)}; }}
    Key[role=main] {{ background: #1663b8; }}
    Key[role=chosen], Key:checked {{ background: #0c7560; }}
    Key[role=quiet] {{ background: #1d242e; }}
    Key[role=quiet] QLabel {{ font-size: {px(15)}; }}
    Key:focus {{ border-color: #ffffff; }}
    Key:pressed {{ background: #5b6f88; }}
    Key:disabled {{ background: #171c23; }}
    Key QLabel:disabled {{ color: #66717d; }}
    """
