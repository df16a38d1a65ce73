package io.urutau.engine.reader;

import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.scratch.ScratchFile;
import io.urutau.source.LogPosition;
import io.urutau.source.TransactionIdentity;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rows that an append table gets from the log while its snapshot is being taken, each with its
 * transaction. Beyond a small buffer they are kept on local disk.
 */
final class WithheldRows implements AutoCloseable {
  private static final int MEMORY_BYTES = 256 << 10;

  private final Path scratch;
  private final Supplier<TransactionIdentity> currentTransaction;
  private final List<TransactionStart> transactions = new ArrayList<>();
  private final List<ScratchFile.Extent> spilled = new ArrayList<>();
  private @Nullable ScratchFile file;
  private RowBatch rows = new RowBatch();
  private long count;

  /** The rows from this number on belong to the transaction, until the next one starts. */
  private record TransactionStart(TransactionIdentity transaction, long firstRow) {}

  WithheldRows(Path scratch, Supplier<TransactionIdentity> currentTransaction) {
    this.scratch = scratch;
    this.currentTransaction = currentTransaction;
  }

  void add(Row row) {
    TransactionIdentity transaction = currentTransaction.get();
    if (transactions.isEmpty()
        || !transactions.get(transactions.size() - 1).transaction().equals(transaction)) {
      transactions.add(new TransactionStart(transaction, count));
    }
    count++;
    rows.add(row);
    if (rows.length() >= MEMORY_BYTES) {
      if (file == null) {
        file = new ScratchFile(scratch);
      }
      spilled.add(file.append(rows.array(), rows.length()));
      rows = new RowBatch();
    }
  }

  /** Gives the rows that a copy at this position lacks, in log order. */
  void forEachMissingFrom(LogPosition copy, Consumer<Row> action) {
    long number = 0;
    int next = 0;
    boolean missing = false;
    for (int batch = 0; batch <= spilled.size(); batch++) {
      for (Row row : batch == spilled.size() ? rows : read(spilled.get(batch))) {
        if (next < transactions.size() && transactions.get(next).firstRow() == number) {
          missing = !transactions.get(next++).transaction().isInCopyAt(copy);
        }
        number++;
        if (missing) {
          action.accept(row);
        }
      }
    }
  }

  private RowBatch read(ScratchFile.Extent extent) {
    return new RowBatch(Objects.requireNonNull(file).read(extent), 0);
  }

  @Override
  public void close() {
    if (file != null) {
      file.close();
    }
  }
}
