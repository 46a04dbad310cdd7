"""Fetching a file through QGIS's network classes, which know the user's proxy."""

from __future__ import annotations

import re

from qgis.core import QgsBlockingNetworkRequest, QgsFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from ..core.errors import TeleconnectError
from ..core.progress import Progress

_REMEDY = (
    "Check the connection and the proxy in Settings > Options > Network, and try again. Or get the "
    "file with a browser and open it with 'Build stack' or 'Import climate index'."
)


def failed(url: str, reason: str) -> TeleconnectError:
    return TeleconnectError(f"{url} could not be downloaded: {reason}. {_REMEDY}")


def fetch(url: str, feedback: QgsFeedback, progress: Progress) -> bytes:
    def show(received: int, total: int) -> None:
        if total > 0:
            progress.show(progress.start + progress.length * received / total)

    progress.log(f"Downloading {url}")
    request = QgsBlockingNetworkRequest()
    request.downloadProgress.connect(show)
    question = QNetworkRequest(QUrl(url))
    question.setRawHeader(b"Accept-Encoding", b"identity")  # so that the length can be checked
    outcome = request.get(question, True, feedback)
    progress.check()
    if outcome != QgsBlockingNetworkRequest.ErrorCode.NoError:
        raise failed(url, request.errorMessage().rstrip(". "))
    reply = request.reply()
    content, announced = bytes(reply.content()), bytes(reply.rawHeader(b"Content-Length"))
    if not content or (announced.isdigit() and len(content) < int(announced)):
        raise failed(url, "the transfer was cut off")
    if re.match(rb"\s*<", content):
        raise failed(url, "the server sent a web page in place of the data")
    return content
