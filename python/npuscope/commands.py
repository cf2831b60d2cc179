"""A function for each command. tools/python_commands.py writes this file: change the command instead."""

from collections.abc import Sequence

from npuscope.result import Result, StrPath, run

__all__ = ["graph", "info", "layers", "tensor", "watch"]


def graph(
    path: StrPath,
    *,
    rank: int | None = None,
    graph: int | None = None,
    scope: str | None = None,
    depth: int | None = None,
    search: str | None = None,
    type: str | None = None,
    category: str | None = None,
    source: str | None = None,
    node: str | None = None,
    lines: bool = False,
    dot: bool = False,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Browse a MindSpore graph: scopes, nodes and source lines.

    Args:
        path: A graph dump, a .pb graph, or a folder of them.
        rank: Whose graphs; by default the lowest rank that has any.
        graph: Only the graph of this number.
        scope: Only this scope, by its path or its last parts.
        depth: Levels of the tree, or edges away from --node in a drawing.
        search: Search: a part of the name, or a pattern with * and ?.
        type: Search: the operator type, or Parameter or Constant.
        category: Search: weight, gradient, activation or other.
        source: Search: FILE:LINE, or a part of a path or of a line's code.
        node: Show one node's inputs, outputs, attributes and stack.
        lines: List the source lines, with the number of nodes of each.
        dot: Print the scope, or the neighbourhood of --node, for Graphviz.
        output: Write that drawing to a file.
        threads: Threads to use; by default one for each core.
    """
    return run("graph", locals())


def info(path: StrPath, *, threads: int | None = None) -> Result:
    """Say what is at a path, and whether it is whole.

    Args:
        path: A profile or a dump.
        threads: Threads to use; by default one for each core.
    """
    return run("info", locals())


def layers(
    path: StrPath,
    *,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    threads: int | None = None,
) -> Result:
    """Find the model's layers, and what each part of a step costs.

    Args:
        path: A profile, or a folder of ranks.
        rank: Only these ranks.
        step: Only this step.
        threads: Threads to use; by default one for each core.
    """
    return run("layers", locals())


def tensor(
    path: StrPath,
    name: str | None = None,
    *,
    step: int | None = None,
    rank: int | None = None,
    bins: int = 12,
    slice: str | None = None,
    change: bool = False,
    since: int | None = None,
    tolerance: float = 0.0,
    trend: bool = False,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Show one tensor: statistics, a slice, its change and trend, or export it.

    Args:
        path: A MindSpore graph dump, an msprobe dump, or a .npy or .pt file.
        name: A node or call for its first output, or with a slot: NAME.input.1.
        step: The step; by default the last that has the tensor.
        rank: The rank; by default the first that has the tensor.
        bins: The histogram's rows; 0 for none.
        slice: Show these elements, as in [0, :, 2:10].
        change: Show the change since the dumped step before.
        since: Show the change since this step.
        tolerance: Ignore changes up to this share (0 to 1) of the largest.
        trend: Show the statistics in every step.
        output: Write the tensor, or its slice, to this .npy file in host layout.
        threads: Threads to use; by default one for each core.
    """
    return run("tensor", locals())


def watch(
    path: StrPath,
    *,
    rule: str | Sequence[str] | None = None,
    node: str | Sequence[str] | None = None,
    source: str | Sequence[str] | None = None,
    category: str | None = None,
    io: str | None = None,
    step: int | Sequence[int] | None = None,
    rank: int | Sequence[int] | None = None,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Check watchpoints on the tensors of a dump.

    Args:
        path: A MindSpore graph dump or an msprobe dump.
        rule: ID[:parameter=value,...], by MindSpore's name or number, such as tensor_overflow,
            tensor_all_zero, gradient_vanishing:abs_mean_lt=1e-9 or 6:param=0. Repeat it for more; without
            it, the recommended set.
        node: Only nodes with this name, or with it in their name.
        source: Only nodes made at FILE or FILE:LINE.
        category: Only this kind of tensor (weight, gradient, activation).
        io: Only the nodes' inputs or outputs (input, output).
        step: Only these steps.
        rank: Only these ranks.
        output: Write all hits to this CSV file.
        threads: Threads to use; by default one for each core.
    """
    return run("watch", locals())
