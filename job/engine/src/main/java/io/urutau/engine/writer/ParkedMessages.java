package io.urutau.engine.writer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.row.RowBatch;
import io.urutau.scratch.ScratchFile;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The messages for one of a table's writers that wait behind a slow write. Their rows are kept in
 * one file on local disk, so they take no memory from other tables.
 */
final class ParkedMessages implements AutoCloseable {
  private static final Log LOG = Log.of(ParkedMessages.class);
  private static final long MAX_BYTES = 1L << 30;

  private final Path scratch;
  private final Deque<Supplier<DataMessage>> messages = new ArrayDeque<>();
  private @Nullable ScratchFile file;

  ParkedMessages(Path scratch) {
    this.scratch = scratch;
  }

  /** Returns false if there is no room for the message. */
  boolean offer(DataMessage message) {
    if (!(message instanceof DataMessage.ChangeBatch changes)) {
      return messages.add(() -> message);
    }

    try {
      if (file == null) {
        file = new ScratchFile(scratch);
      }
      return file.length() < MAX_BYTES && messages.add(spill(changes, file));
    } catch (UrutauException e) {
      LOG.debug("changes cannot wait on disk", e);
      return false;
    }
  }

  /** Puts back a message that could not be finished. It must have no rows. */
  void addFirst(DataMessage message) {
    messages.addFirst(() -> message);
  }

  boolean isEmpty() {
    return messages.isEmpty();
  }

  DataMessage remove() {
    return messages.remove().get();
  }

  @Override
  public void close() {
    if (file != null) {
      file.close();
    }
  }

  private static Supplier<DataMessage> spill(DataMessage.ChangeBatch changes, ScratchFile file) {
    long epoch = changes.epoch();
    TableGeneration table = changes.table();
    int writer = changes.writer();
    int rows = changes.rows().rows();
    ScratchFile.Extent extent = file.append(changes.rows().array(), changes.rows().length());
    return () ->
        new DataMessage.ChangeBatch(epoch, table, writer, new RowBatch(file.read(extent), rows));
  }
}
