"""Draws onrecord beside Mem0."""

_PANELS = (
    ("R@10 on conversations", "{:.2f}"),
    ("R@10 on coding notes", "{:.2f}"),
    ("Median recall, ms", "{:.1f}"),
)


def draw(figures, path):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "recall"}
    plot = Figure(figsize=(10, 2.4), layout="constrained")
    for axes, (title, label) in zip(plot.subplots(1, 3, sharey=True), _PANELS, strict=True):
        named = ((figure.name.partition(": "), figure.value) for figure in figures)
        values = dict(sorted((system, v) for (kind, _, system), v in named if kind == title))
        colours = ["#1f6f8b" if "onrecord" in system else "#b0b7bd" for system in values]
        axes.bar_label(
            axes.barh(list(values), list(values.values()), color=colours), fmt=label, padding=3
        )
        axes.set(title=title, xticks=[])
        axes.margins(x=0.2)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    plot.savefig(path, metadata={"Date": None})
