def small_model_file(folder, method):
    """Train on about a minute of simulated play, for the default court and limits."""
    # Not at the top: conftest.py must choose the logger class before these make their loggers.
    from tioc_ros.camera.simulator.game import simulate_game
    from tioc_ros.files.model import write_model
    from tioc_ros.workflows.train import train

    write_model(folder / "model.npz", train([simulate_game(0, 12, 60, 10.0)], {"train.method": method}))
    return folder / "model.npz"
