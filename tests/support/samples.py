"""Adds system samples and other side records to a made-up capture."""

import struct

from support.program import read_csv

# The anchors of made-up captures.
BEGIN_US = 1_790_000_000_000_000
MONOTONIC_NS = 86_400_000_000_000
HOST_THREAD = 4242


def host_ticks(us):
    return 8_640_000_000_000 + us * 100


def device_ticks(us):
    return 4_000_000_000_000 + us * 50


def monotonic(us):
    return MONOTONIC_NS + us * 1000


def record(level, kind, ticks, layout, *fields):
    header = struct.pack("<HHIIIQ", 0x5A5A, level, kind, HOST_THREAD, 232, ticks)
    return (header + struct.pack("<" + layout, *fields)).ljust(256, b"\0")


def user_range(extended, segment, start, end, mark, text):
    fields = (
        extended,
        segment,
        7,
        HOST_THREAD,
        3,
        2,
        0,
        9,
        host_ticks(start),
        host_ticks(end),
        mark,
        901,
        0,
        text,
    )
    return record(20500, 0, host_ticks(start), "HH8x4Ii5Qi156s", *fields)


def memory_event(us, size, allocated):
    return record(10000, 6, host_ticks(us), "QqQQQII", 0x1000, size, 902, allocated, 8192, 0, 0)


def ai_cpu_kernel(stream, task):
    times = (
        device_ticks(1500),
        100,
        130,
        134,
        0,
        device_ticks(1540),
        0,
        0,
        device_ticks(1490),
        0,
        0,
        device_ticks(1550),
    )
    return record(6000, 0, device_ticks(1500), "HH12x6QII4QII", stream, task, *times, 0, 5)


def proc(*snapshots):
    return "".join(f"TimeStamp:{monotonic(us)}\n{text}\n\n" for us, text in snapshots).encode()


def process_stat(user, system, machine):
    stat = f"7 (my (odd) job) S 1 7 7 0 -1 0 0 0 0 0 {user} {system} 0 0"
    return f"ProcessName:train\n{stat}\ncpu  {machine} 0 0 0 0 0 0 0 0 0"


def add_samples(capture):
    """The capture is of chip 5, with a graph model whose first task is on stream 2."""
    network = (
        f"time rxPacket/s\n{monotonic(2000)}: 25000 10 2097152 30 40 1 2 11 1048576 31 41 3 4 0\n".encode()
    )
    series = {
        "host/data/aging.additional.hash_dic": b"901:my_domain\n902:Conv\n903:ConvRelu\n904:Relu\n",
        "host/data/aging.additional.msproftx": user_range(0, 0, 1100, 1200, 0, b"plain")
        + user_range(1, 1, 1300, 1450, 5, b"half")
        + user_range(1, 0, 1300, 1450, 5, b"first "),
        "host/data/aging.additional.task_memory_info": memory_event(1100, 2048, 2048)
        + memory_event(1300, -2048, 0),
        "host/data/unaging.additional.fusion_op_info": record(
            10000, 2, host_ticks(1001), "QI5QQQ", 903, 2, 1024, 2048, 512, 0, 3584, 902, 904
        ),
        "device_0/data/npu_mem.app.0": struct.pack("<IIQQQ", 2000, 0, 0, 0, 1 << 20),
        "device_0/data/npu_mem.data.0": struct.pack("<IIQQQ", 2000, 1, 0, 1024, 1 << 21),
        "device_0/data/npu_module_mem.data.0": struct.pack("<IIQQ", 3, 0, host_ticks(2000), 4096),
        "device_0/data/aicpu.data.0": ai_cpu_kernel(2, 0)
        + record(6000, 1, device_ticks(1600), "16s64sQQ", b"Dequeue", b"iterator", 0, 6)
        + record(6000, 3, device_ticks(1600), "IIQQQ", 1, 0, 3, 500, 520),
        "device_0/data/l2_cache.data.0": struct.pack("<4H8Q", 0, 2, 0, 0, 300, 100, 0, 0, 20, 0, 0, 0),
        "device_0/data/hbm.data.0": b"".join(struct.pack("<QQII", us, 1 << 15, 0, 1) for us in (2000, 3000)),
        "device_0/data/hccs.data.0": (
            f"time tx rx\n{monotonic(2000)}: 0 0\n{monotonic(3000)}: 1048576 524288\n".encode()
        ),
        "device_0/data/pcie.data.0": struct.pack(
            "<Q22I", monotonic(2000), 0, *[1000, 3000, 2000] * 6, 0xFFFFF, 0, 0
        ),
        "device_0/data/nic.data.0": network,
        "device_0/data/roce.data.0": network,
        "device_0/data/SystemCpuUsage.data.0": proc(
            (2000, "cpu0 10 0 5 85 0 0 0 0 0 0"), (3000, "cpu0 40 0 15 145 0 0 0 0 0 0")
        ),
        "device_0/data/7-CpuUsage.data.0": proc(
            (2000, process_stat(1, 1, 100)), (3000, process_stat(21, 6, 200))
        ),
        "device_0/data/Memory.data.0": proc(
            (2000, "MemTotal:  1000 kB\nMemFree:  400 kB\nHugePages_Total:  2")
        ),
        "device_0/data/7-Memory.data.0": proc((2000, "ProcessName:train\n900 500 20 1 0 3 0")),
    }
    for name, data in series.items():
        (capture / f"{name}.slice_0").write_bytes(data)
    marks = [
        struct.pack("<BBH4xQQQ4H", 1, 10, 40, device_ticks(us), 5, 2**32 - 1, 2, 0, 11, 0)
        for us in (1400, 1700)
    ]
    (capture / "device_0/data/ts_track.data.0.slice_1").write_bytes(b"".join(marks))
    for sample in capture.glob("*/sample.json"):
        sample.write_text(
            sample.read_text().replace("{", '{"l2CacheTaskProfilingEvents":"0xfb,0xfc,0x90,0x91,0x9c",', 1)
        )


def cells(folder, table, *columns):
    """Some columns of an exported table, with times as microseconds since the capture began."""

    def plain(cell):
        return float(int(cell.split(".")[0]) - BEGIN_US) if cell.endswith("\t") else cell

    return [tuple(plain(row[column]) for column in columns) for row in read_csv(folder / f"{table}.csv")]


def sample_the_cores(capture):
    """Turns a capture of chip 5 with counters into a sample-based one."""
    for sample in capture.glob("*/sample.json"):
        sample.write_text(sample.read_text().replace("task-based", "sample-based"))
    counts = [90_000, 450_000, 0, 0, 0, 0, 0, 0]
    samples = [
        struct.pack("<B7x8QQQBB6x", 1, *counts, 900_000, monotonic(us), 8, core)
        for us in (2000, 3000)
        for core in (0, 30)
    ]
    for path in capture.glob("*/data/ffts_profile*"):
        path.unlink()
    (capture / "device_0/data/ffts_profile.data.0.slice_0").write_bytes(b"".join(samples))
