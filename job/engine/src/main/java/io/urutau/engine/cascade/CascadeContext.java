package io.urutau.engine.cascade;

import io.urutau.sink.Sink;
import io.urutau.source.Source;
import java.nio.file.Path;

/**
 * What the cascade code needs from the log reader, for one table.
 *
 * @param whileWaiting must be run often while the log is not being read. It keeps the source's
 *     connection alive, and throws once the epoch has ended
 */
public record CascadeContext(
    CascadeTarget target, Source source, Sink sink, Path scratch, Runnable whileWaiting) {}
