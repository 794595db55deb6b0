"""Opens viewer files as users do, and prints what the viewer understood, a line for each object."""

import sys


def open_in_pymol(scripts: list[str]) -> None:
    from pymol import cmd, invocation

    for script, has_window in zip(scripts, (False, True), strict=True):
        cmd.mstop()
        invocation.options.no_gui = not has_window
        cmd.run(script)
        print("window", has_window, "plays", bool(cmd.get_movie_playing()))
    for name in cmd.get_names("objects"):
        if cmd.get_type(name) == "object:cgo":
            print(name, "arrows")
            continue
        rest, swung = cmd.get_coords(name, 1), cmd.get_coords(name, 5)
        swing = ((swung - rest) ** 2).sum(axis=1).mean() ** 0.5
        last = cmd.get_model(name, 1).atom[-1]
        print(name, cmd.count_states(name), len(rest), f"{swing:.2f}", last.chain, last.resi)


def open_in_prody(files: list[str]) -> None:
    import prody

    prody.LOGGER.verbosity = "none"
    for file in files:
        if file.endswith(".nmd"):
            modes, atoms = prody.parseNMD(file)
            collectivities = (f"{share:.3f}" for share in prody.calcCollectivity(modes))
            print(atoms.numAtoms(), atoms.getChids()[-1], atoms.getResnums()[-1], *collectivities)
        else:
            atoms = prody.parsePDB(file)
            print(atoms.numCoordsets(), atoms.select("calpha").numAtoms(), atoms.getIcodes()[-1])


if __name__ == "__main__":
    {"pymol": open_in_pymol, "prody": open_in_prody}[sys.argv[1]](sys.argv[2:])
