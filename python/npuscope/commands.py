"""A function for each command. tools/python_commands.py writes this file."""

from collections.abc import Sequence

from npuscope.result import Result, StrPath, run

__all__ = [
    "advise",
    "cluster",
    "compare",
    "demo",
    "diff",
    "export",
    "graph",
    "info",
    "layers",
    "overflow",
    "plan",
    "query",
    "report",
    "summary",
    "tensor",
    "timeline",
    "watch",
]


def advise(
    path: StrPath,
    *,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Say what to fix first, ranked by the time it could save.

    Args:
        path: A profile, or a folder of ranks.
        rank: Only these ranks.
        step: Only this step, rather than the mean of all.
        output: Write the findings to this .xlsx file.
        threads: Threads to use; by default one for each core.
    """
    return run("advise", locals())


def cluster(
    path: StrPath,
    *,
    output: StrPath | None = None,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    threads: int | None = None,
) -> Result:
    """Compare the ranks of a job: step times, links, and who is slow.

    Args:
        path: A folder of ranks' profiles.
        output: Write msprof-analyze's files to this folder.
        rank: Only these ranks.
        step: Only this step.
        threads: Threads to use; by default one for each core.
    """
    return run("cluster", locals())


def compare(
    target: StrPath,
    golden: StrPath,
    *,
    output: StrPath | None = None,
    xlsx: bool = False,
    tolerance: str | Sequence[str] | None = None,
    fm: bool = False,
    dm: StrPath | None = None,
    cm: StrPath | None = None,
    am: StrPath | None = None,
    lm: StrPath | None = None,
    trace: int = 0,
    step: int | Sequence[int] | None = None,
    rank: int | Sequence[int] | None = None,
    threads: int | None = None,
) -> Result:
    """Find where the numbers of two runs part, and at which line.

    Args:
        target: The dump of the run under test: a file, rank, step or run.
        golden: The dump of the reference run.
        output: Write all rows to compare.csv in this folder.
        xlsx: Write compare.xlsx instead.
        tolerance: The relative error that a call may add: VALUE, DTYPE=VALUE, or NAME=VALUE for the
            entries and modules with NAME in their name. Repeat it for more.
        fm: Pair calls whatever their API's prefix or their module's class.
        dm: A YAML file that pairs rows or entries by name.
        cm: A YAML file that renames modules.
        am: A YAML file that renames APIs and orders their arguments.
        lm: A YAML file that renames the children of each class.
        trace: With --json, add the errors of at most so many entries, for a plot.
        step: Only these steps.
        rank: Only these ranks.
        threads: Threads to use; by default one for each core.
    """
    return run("compare", locals())


def demo(*, output: StrPath | None = None, threads: int | None = None) -> Result:
    """Show npuscope at work on made-up data.

    Args:
        output: The folder to write to (default: npuscope-demo).
        threads: Threads to use; by default one for each core.
    """
    return run("demo", locals())


def diff(
    base: StrPath,
    new: StrPath | None = None,
    *,
    step: int | None = None,
    base_step: int | None = None,
    new_step: int | None = None,
    rank: int | Sequence[int] | None = None,
    base_rank: int | Sequence[int] | None = None,
    new_rank: int | Sequence[int] | None = None,
    fail_above: float | None = None,
    host: bool = False,
    top: int = 8,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Say what got slower between two profiles, steps or ranks.

    Args:
        base: The profile to compare against, NPU or GPU.
        new: The profile in question; without it, BASE again.
        step: Only this step of both, rather than the mean of all.
        base_step: Only this step of BASE.
        new_step: Only this step of NEW.
        rank: Only these ranks of both.
        base_rank: Only these ranks of BASE.
        new_rank: Only these ranks of NEW.
        fail_above: Exit 1 if the step got longer by more than this many percent.
        host: Also compare the framework's calls; this reads the traces.
        top: Rows to show of each table.
        output: Write every table to this .xlsx file.
        threads: Threads to use; by default one for each core.
    """
    return run("diff", locals())


def export(
    path: StrPath,
    output: StrPath,
    *,
    tables: str | Sequence[str] | None = None,
    format: str = "csv",
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    model_id: int | None = None,
    iteration_id: int | None = None,
    threads: int | None = None,
) -> Result:
    """Write a profile's tables: op_summary, op_statistic, task_time and the rest.

    Args:
        path: A capture, or a folder of them.
        output: The folder to write to.
        tables: Only these tables, as in op_summary,task_time.
        format: The files' format (default: csv) (csv, json, xlsx, db).
        rank: Only these ranks.
        step: Only this step.
        model_id: Only one iteration of this graph model.
        iteration_id: Which iteration (default: 1).
        threads: Threads to use; by default one for each core.
    """
    return run("export", locals())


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


def info(path: StrPath, *, rank: int | Sequence[int] | None = None, threads: int | None = None) -> Result:
    """Say what is at a path, and whether it is whole.

    Args:
        path: A profile or a dump.
        rank: Only these ranks of a profile.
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


def overflow(
    path: StrPath,
    *,
    step: int | Sequence[int] | None = None,
    rank: int | Sequence[int] | None = None,
    threads: int | None = None,
) -> Result:
    """Find where the first NaN or infinity of a run is born.

    Args:
        path: A dump: a file, rank, step or run.
        step: Only these steps.
        rank: Only these ranks.
        threads: Threads to use; by default one for each core.
    """
    return run("overflow", locals())


def plan(
    path: StrPath | Sequence[StrPath],
    *,
    devices: int | None = None,
    global_batch: int | None = None,
    memory_gb: float | None = None,
    devices_per_node: int = 8,
    sequence: int | None = None,
    device: StrPath | None = None,
    step: int | None = None,
    top: int = 30,
    tp: int | None = None,
    cp: int | None = None,
    pp: int | None = None,
    dp: int | None = None,
    ep: int | None = None,
    virtual_stages: int | None = None,
    micro_batch_size: int | None = None,
    recompute: str | None = None,
    distributed_optimizer: str | None = None,
    sequence_parallel: str | None = None,
    layers_per_stage: int | Sequence[int] | None = None,
    threads: int | None = None,
) -> Result:
    """Find the fastest parallel layout that fits.

    Args:
        path: Profiles of one model, its config.json, or both.
        devices: Devices to plan for; by default as profiled.
        global_batch: Samples in a step; by default as profiled.
        memory_gb: Memory of one device.
        devices_per_node: Devices that share fast links.
        sequence: Tokens in a sample; by default as profiled.
        device: A JSON file with the device's rates, for what was not measured.
        step: Measure this step instead of a typical one.
        top: Layouts to list under --json.
        tp: Fix the tensor-parallel size.
        cp: Fix the context-parallel size.
        pp: Fix the number of pipeline stages.
        dp: Fix the data-parallel size.
        ep: Fix the expert-parallel size.
        virtual_stages: Fix the chunks on each device.
        micro_batch_size: Fix the samples in a pass.
        recompute: Fix recomputation: none, full, or layers of each chunk.
        distributed_optimizer: Fix the sharing of optimizer state (on, off).
        sequence_parallel: By default on whenever TP is above 1 (on, off).
        layers_per_stage: Fix the layers of each stage, or of each chunk, such as 17,11.
        threads: Threads to use; by default one for each core.
    """
    return run("plan", locals())


def query(
    path: StrPath,
    sql: str | None = None,
    *,
    rank: int | Sequence[int] | None = None,
    step: int | Sequence[int] | None = None,
    output: StrPath | None = None,
    threads: int | None = None,
) -> Result:
    """Run SQL over the tables of a profile or a dump.

    Args:
        path: A profile or a dump, of one rank or many.
        sql: One SELECT statement; without it, list the tables and columns.
        rank: Only these ranks.
        step: Only these steps of a dump.
        output: Write the rows to this .csv, .json or .xlsx file.
        threads: Threads to use; by default one for each core.
    """
    return run("query", locals())


def report(
    path: StrPath,
    other: StrPath | None = None,
    *,
    output: StrPath | None = None,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    devices: int | None = None,
    global_batch: int | None = None,
    memory_gb: float | None = None,
    threads: int | None = None,
) -> Result:
    """Write one HTML page that explains a run, or two.

    Args:
        path: A profile or a dump; of two, the base profile or the target dump.
        other: The new profile, or the golden dump.
        output: The page to write (default: report.html).
        rank: Only these ranks.
        step: Only this step.
        devices: Also plan a layout for so many devices.
        global_batch: Also plan a layout for so many samples in a step.
        memory_gb: Also plan a layout for devices with this much memory.
        threads: Threads to use; by default one for each core.
    """
    return run("report", locals())


def summary(
    path: StrPath,
    *,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    threads: int | None = None,
) -> Result:
    """Show the most useful summary of a profile or a dump; 'npuscope PATH' is short for this.

    Args:
        path: A profile or a dump.
        rank: Only these ranks of a profile.
        step: Only this step of a profile.
        threads: Threads to use; by default one for each core.
    """
    return run("summary", locals())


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


def timeline(
    path: StrPath,
    output: StrPath,
    *,
    rank: int | Sequence[int] | None = None,
    step: int | None = None,
    from_: float | None = None,
    to: float | None = None,
    threads: int | None = None,
) -> Result:
    """Write a timeline of all ranks for Perfetto or Chrome.

    Args:
        path: A profile, or a folder of them.
        output: The file to write: .pftrace, .json or .json.gz.
        rank: Only these ranks.
        step: Only this step.
        from_: Only from this time on, in ms since the timeline's start.
        to: Only up to this time.
        threads: Threads to use; by default one for each core.
    """
    return run("timeline", locals())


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
