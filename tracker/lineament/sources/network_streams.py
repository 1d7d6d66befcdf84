"""Video from a URL."""

import re
from time import perf_counter, sleep

import av

from lineament.errors import SourceError
from lineament.sources.live import Images, LiveSource
from lineament.sources.videos import Uprighter, video_stream

_TIMEOUT = 5.0


def is_url(text: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def without_secrets(url: str) -> str:
    """Only the scheme, host and port. Cameras also put passwords in the path and the query."""
    scheme, _, rest = url.partition("://")
    # A password may hold any character, and a query may hold an @.
    before, at, after = rest.rpartition("@")
    if at and re.fullmatch(r"[\w.-]+(:\d+)?[/?].*", before, re.DOTALL):
        return f"{scheme}://…"
    return f"{scheme}://{re.split('[/?#;&]', after)[0]}"


class NetworkStream(LiveSource):
    def __init__(self, url: str) -> None:
        super().__init__(without_secrets(url))
        self._url = url

    def _connect(self) -> Images:
        try:
            # A short probe: a live stream is read in real time, and would start that much later.
            options = {"analyzeduration": "500000"}
            with av.open(
                self._url, options=options, timeout=_TIMEOUT, metadata_errors="ignore"
            ) as container:
                stream = video_stream(container, self.name)
                self.fps = float(stream.guessed_rate or 30)
                upright, opened = Uprighter(stream), perf_counter()
                for packet in container.demux(stream):
                    began = perf_counter()
                    for frame in packet.decode():
                        image, seconds = upright(frame), perf_counter() - began
                        if container.duration:  # a file behind a URL: play it at its own speed
                            sleep(min(1, max(0, opened + (frame.time or 0) - perf_counter())))
                        yield image, seconds
                if container.duration:
                    self.close()
                    return
        except av.FFmpegError as error:
            # FFmpeg's own message quotes the URL, so it must not be chained either.
            raise SourceError(f"Cannot read {self.name}: {error.strerror}.") from None
        raise SourceError(f"The stream {self.name} ended.")
