"""Connects the command to the Dask cluster that `--scheduler` names, or starts a local one."""

import asyncio
import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
import distributed

from fidcore import thread_count
from fidcore.dask._cluster import check_cluster, is_cluster_checked

_TIMEOUT_SECONDS = 10
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS = {
    # Each process runs a web server even without a dashboard. With no routes it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A worker that pauses for lack of memory may never resume, whereas a restart frees its memory.
    "distributed.worker.memory.pause": False,
    "distributed.nanny.pre-spawn-environ.POLARS_MAX_THREADS": 1,
    "distributed.nanny.pre-spawn-environ.FIDCORE_NUM_THREADS": 1,
}


@contextmanager
def connected(address: str) -> Iterator[None]:
    # Dask logs each shuffle as a warning, and each error or interruption with its traceback.
    for logger in ("distributed", "tornado", "asyncio"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        if address.lower() == "local":
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            stack.enter_context(distributed.Client(stack.enter_context(_local_cluster())))
        else:
            _wait_for_a_worker(stack.enter_context(_client_of(address)), address)
        check_cluster()
        stack.enter_context(is_cluster_checked.set(True))
        try:
            yield
        except distributed.KilledWorker:
            raise ValueError(
                "one task killed several workers, most likely for lack of memory; give them more, "
                "or split the largest text files or convert them to Parquet"
            ) from None
        except distributed.comm.CommClosedError, distributed.CancelledError:
            raise ValueError(f"lost the connection to the cluster at {address}") from None
        except OSError as error:
            raise ValueError(f"the cluster at {address} failed: {error}") from None


def _local_cluster() -> distributed.LocalCluster:
    # Workers inherit the ignored signal, so Ctrl-C reaches only the command, which stops them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        return distributed.LocalCluster(
            n_workers=thread_count(),
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            death_timeout=6 * _TIMEOUT_SECONDS,
        )
    finally:
        signal.signal(signal.SIGINT, handler)


def _client_of(address: str) -> distributed.Client:
    # Ask first, because a `Client` would wait forever if another kind of server has the port.
    try:
        kind = asyncio.run(asyncio.wait_for(_kind_of_server(address), _TIMEOUT_SECONDS))
    except ValueError as error:
        raise ValueError(
            f"--scheduler must be 'local' or an address such as tcp://host:8786, not {address!r} "
            f"({error})"
        ) from None
    # Dask reads another protocol's greeting as the length of a huge message.
    except OSError, MemoryError, OverflowError:
        kind = None
    if kind != "Scheduler":
        raise ValueError(f"no Dask scheduler answered at {address} within {_TIMEOUT_SECONDS} s")
    return distributed.Client(address)


async def _kind_of_server(address: str) -> Any:
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security) as server:
        return (await server.identity())["type"]


def _wait_for_a_worker(client: distributed.Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=3 * _TIMEOUT_SECONDS)
    except TimeoutError:
        raise ValueError(
            f"no worker joined the scheduler at {address} within {3 * _TIMEOUT_SECONDS} s"
        ) from None
