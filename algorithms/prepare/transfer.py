"""Streaming a file to disk through QGIS's network manager, which knows the user's proxy."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress

CUT_OFF = "the transfer was cut off"
_BUFFER_BYTES = 2**20
_NETWORK_REMEDY = (
    "Check the connection and the proxy in Settings > Options > Network, and try again. Or get the "
    "file with a browser and open it with 'Build stack' or 'Import climate index'."
)
_REASONS = {
    QNetworkReply.NetworkError.RemoteHostClosedError: CUT_OFF,
    # A user's cancel never gets this far, so it is QGIS that gave up.
    QNetworkReply.NetworkError.OperationCanceledError: "the server was silent past QGIS's timeout",
}


def failed(url: str, reason: str) -> TeleconnectError:
    return TeleconnectError(f"{url} could not be downloaded: {reason}. {_NETWORK_REMEDY}")


def fetch(url: str, path: Path, progress: Progress) -> bool:
    """Save `url` as `path`, from any thread.

    True if the server marked where the file ends. If it did not, a cut-off transfer looks whole,
    and only the content can tell.
    """
    progress.log(f"Downloading {url}")
    # QgsBlockingNetworkRequest keeps the body in memory; QgsFileDownloader ignores failed writes.
    reply = QgsNetworkAccessManager.instance().get(_request(url))
    try:
        reply.setReadBufferSize(_BUFFER_BYTES)
        _save(reply, path, progress)
        if reason := _fault(reply, path):
            raise failed(url, reason)
        return bool(_length(reply) or reply.hasRawHeader(b"Transfer-Encoding"))
    except OSError as error:
        raise TeleconnectError(
            f"{url} could not be saved in {path.parent} ({error.strerror}). Free some space there, "
            "or choose another temporary folder in Settings > Options > Processing > General."
        ) from error
    finally:
        reply.abort()
        reply.deleteLater()


def _request(url: str) -> QNetworkRequest:
    request, attribute = QNetworkRequest(QUrl(url)), QNetworkRequest.Attribute
    request.setRawHeader(b"Accept-Encoding", b"identity")  # so that the length can be checked
    for name, value in (
        (attribute.RedirectPolicyAttribute, request.RedirectPolicy.NoLessSafeRedirectPolicy),
        (attribute.CacheLoadControlAttribute, request.CacheLoadControl.AlwaysNetwork),
    ):
        request.setAttribute(name, getattr(value, "value", value))  # Qt 6's enums are not numbers
    request.setAttribute(attribute.CacheSaveControlAttribute, False)
    return request


def _length(reply: QNetworkReply) -> int:
    """0 if the server states none."""
    return int(reply.header(QNetworkRequest.KnownHeaders.ContentLengthHeader) or 0)


def _pieces(reply: QNetworkReply) -> Iterator[bytes]:
    """What has arrived, which may be nothing. It polls, as an error in a slot would be lost."""
    loop, timer = QEventLoop(), QTimer()
    timer.start(100)  # ends each wait, so that a stalled transfer notices a cancel
    try:
        while not reply.isFinished() or reply.bytesAvailable():
            if not reply.bytesAvailable():
                loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            yield reply.read(_BUFFER_BYTES) if reply.bytesAvailable() else b""
    finally:
        timer.stop()


def _save(reply: QNetworkReply, path: Path, progress: Progress) -> None:
    with path.open("wb") as file:
        for piece in _pieces(reply):
            file.write(piece)
            progress.at(min(file.tell() / _length(reply), 1) if _length(reply) else 0)


def _fault(reply: QNetworkReply, path: Path) -> str:
    """Empty if the transfer looks sound."""
    if reply.error() != QNetworkReply.NetworkError.NoError:
        return _REASONS.get(reply.error()) or reply.errorString().rstrip(". ")
    status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute)
    if status != 200:
        return f"the server answered with status {status}"
    if path.stat().st_size < max(_length(reply), 1):
        return CUT_OFF
    with path.open("rb") as file:
        page = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")
    return "the server sent a web page in place of the data" if page else ""
