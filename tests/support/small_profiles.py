"""Writes small profiles in which every time is known: NPU kernel tables and GPU traces."""

import csv
import json

EPOCH_US = 1_700_000_000_000_000
RATIOS = ("aic_mac_ratio", "aic_mte2_ratio", "aiv_vec_ratio", "aiv_mte2_ratio")


def kernel(op_type, us, gap=0, core="AI_VECTOR_CORE", shapes="64,64", blocks=40, name=None, **ratios):
    """It starts `gap` microseconds after all earlier ones have ended; a negative gap overlaps them."""
    columns = {"Name": name or f"aclnn{op_type}_{op_type}_{op_type}", "Type": op_type}
    columns |= {"Accelerator Core": core, "Duration(us)": us, "Block Dim": blocks}
    columns |= {"Input Shapes": f'"{shapes}"', "Input Data Types": "DT_BF16;DT_BF16"}
    columns |= {"Output Shapes": f'"{shapes.split(";")[0]}"'}
    return gap, columns | {ratio: ratios.get(ratio, 0) for ratio in RATIOS}


def matmul(us, gap=0, shapes="4096,4096;4096,4096", mac=0.9, mte2=0.8):
    return kernel("MatMulV3", us, gap, "AI_CORE", shapes, 20, aic_mac_ratio=mac, aic_mte2_ratio=mte2)


def collective(us, serial=0, gap=0):
    return kernel("hcom_allReduce_", us, gap, "COMMUNICATION", "", 0, f"hcom_allReduce__123_{serial}_1")


def write_profile(folder, *steps, environment=None, communication=None, trace=None):
    """Steps are lists of kernels, numbered from 1. The first kernel starts at EPOCH_US."""
    output = folder / "worker_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    rows, end = [], EPOCH_US
    for step, kernels in enumerate(steps, 1):
        for gap, columns in kernels:
            rows.append({"Step Id": step, "Start Time(us)": f"{end + gap}.000\t"} | columns)
            end = max(end, end + gap + columns["Duration(us)"])
    with (output / "kernel_details.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    if environment:
        (output.parent / "profiler_metadata.json").write_text(json.dumps({"ENV_VARIABLES": environment}))
    if communication:
        (output / "communication.json").write_text(json.dumps({"step1": {"collective": communication}}))
    if trace:
        (output / "trace_view.json").write_text(json.dumps(trace))
    return folder


def transfer(serial, start_us, elapsed_ms, moving_ms, megabytes, transport="HCCS"):
    """The entry of communication.json for `collective(..., serial)`."""
    times = {"Start Timestamp(us)": EPOCH_US + start_us, "Elapse Time(ms)": elapsed_ms}
    times |= {"Transit Time(ms)": moving_ms, "Wait Time(ms)": elapsed_ms - moving_ms}
    moved = {"Transit Size(MB)": megabytes, "Transit Time(ms)": moving_ms}
    moved |= {"Size Distribution": {str(megabytes): [1, moving_ms]}}
    entry = {"Communication Time Info": times, "Communication Bandwidth Info": {transport: moved}}
    return {f"hcom_allReduce__123_{serial}_1@123": entry}


def event(category, name, start_us, us, **args):
    times = {"ts": EPOCH_US + start_us, "dur": us}
    return {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "args": args} | times


def write_gpu_trace(path, kernels, more_events=()):
    """Kernels are (torch operator, kernel name, start, duration); each is launched just before it starts."""
    events = [event("user_annotation", "ProfilerStep#1", -100, 10_000_000), *more_events]
    for number, (operator, name, start, us) in enumerate(kernels, 1):
        ids = {"correlation": number, "External id": number}
        events.append(event("cpu_op", operator, start - 9, 8, **ids))
        events.append(event("cuda_runtime", "cudaLaunchKernel", start - 7, 4, **ids))
        events.append(event("kernel", name, start, us, device=0, stream=7, **ids) | {"pid": 0, "tid": 7})
    path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    return path
