"""Open this file in PyMOL. Each motion is a trajectory and a set of arrows; the first plays."""

from pathlib import Path

from pymol import cgo, cmd, invocation

# PyMOL's `run` leaves `__file__` naming its own module.
FOLDER = Path(globals().get("__script__") or __file__).resolve().parent


def add_motion(protein: str, index: int, file_name: str, colour: tuple, arrows: list) -> None:
    """Loads a trajectory from beside this script, and draws arrows given as start and tip."""
    trajectory = cmd.get_unused_name(f"{protein}_mode_{index}", 0)
    path = FOLDER / file_name  # read here, since `cmd.load` would expand a `$` in it
    cmd.load_raw(path.read_text(), path.suffix[1:], trajectory)
    cmd.set("cartoon_trace_atoms", 1, trajectory)
    cmd.cartoon("tube", trajectory)
    cmd.show_as("cartoon", trajectory)
    cmd.spectrum("b", "white_red", trajectory)

    shapes = []
    for ends in arrows:
        start, tip = ends[:3], ends[3:]
        neck = [start[axis] + 0.7 * (tip[axis] - start[axis]) for axis in range(3)]
        shapes += [cgo.CYLINDER, *start, *neck, 0.15, *colour, *colour]
        shapes += [cgo.CONE, *neck, *tip, 0.45, 0.0, *colour, *colour, 1.0, 1.0]
    drawing = cmd.get_unused_name(f"{protein}_arrows_{index}", 0)
    if shapes:
        cmd.load_cgo(shapes, drawing, zoom=0)

    if index == 0:
        cmd.orient(trajectory)
        cmd.zoom(trajectory, 4, complete=1)
        if not invocation.options.no_gui:  # `pymol -c` never ends while a movie plays
            cmd.mplay()
    else:
        cmd.disable(trajectory)
        cmd.disable(drawing)
