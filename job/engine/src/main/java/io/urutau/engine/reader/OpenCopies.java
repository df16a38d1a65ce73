package io.urutau.engine.reader;

import io.urutau.engine.protocol.TableGeneration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The copies that one reader takes part in during an epoch. Only the reader's task thread uses it.
 */
final class OpenCopies {
  private final ReaderContext context;
  private final Map<TableGeneration, CopyConnections> copies = new HashMap<>();

  OpenCopies(ReaderContext context) {
    this.context = context;
  }

  CopyConnections of(TableGeneration table) {
    return copies.computeIfAbsent(table, unused -> new CopyConnections(context.source()));
  }

  /** Ends the table's chunks that are being read. */
  void close(TableGeneration table) {
    CopyConnections connections = copies.remove(table);
    if (connections != null) {
      // Closing a connection can take long, so that is not done on this thread.
      connections.end().forEach(reader -> context.spawn(table, reader::close));
    }
  }

  void closeAll() {
    List.copyOf(copies.keySet()).forEach(this::close);
  }
}
