package io.urutau.engine.reader;

import io.urutau.engine.protocol.ByteString;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.shape.Provenance;
import io.urutau.engine.shape.RowShaper;
import io.urutau.sink.Sink;
import io.urutau.sink.TableWriter;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ExactCopy;
import io.urutau.source.Source;
import io.urutau.state.Contents;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/** Copies chunks straight into the destination's files; only their descriptions travel on. */
final class ChunkCopier {
  private static final int ROWS_PER_REPORT = 50_000;

  private final Shift shift;
  private final Source source;
  private final Sink sink;

  ChunkCopier(Shift shift, Source source, Sink sink) {
    this.shift = shift;
    this.source = source;
    this.sink = sink;
  }

  /** Starts on one chunk of a keyed table. */
  void copy(Order.ReadChunk order) {
    shift.spawn(
        order.table(),
        () -> {
          ChunkReader reader = source.openChunkReader();
          shift.hold(reader);
          read(reader, order.table(), order.plan(), order.chunk(), provenance(order.table()));
          shift.release(reader);
          shift.report(new Report.CopyRead(shift.number(), order.table()));
        });
  }

  /** Starts on all chunks of a frozen table, whose readers the shift holds. */
  void copy(int table, ExactCopy frozen) {
    AtomicInteger nextChunk = new AtomicInteger();
    AtomicInteger busyReaders = new AtomicInteger(frozen.readers().size());
    // The readers share it, so that no two rows get the same number.
    Provenance provenance = provenance(table);
    for (ChunkReader reader : frozen.readers()) {
      shift.spawn(
          table,
          () -> {
            int chunk = nextChunk.getAndIncrement();
            for (; chunk < frozen.plan().chunks(); chunk = nextChunk.getAndIncrement()) {
              read(reader, table, frozen.plan(), chunk, provenance);
            }
            shift.release(reader);
            if (busyReaders.decrementAndGet() == 0) {
              shift.report(new Report.CopyRead(shift.number(), table));
            }
          });
    }
  }

  private Provenance provenance(int table) {
    return Provenance.copy(shift.epoch().tables().get(table).state().followed());
  }

  private void read(
      ChunkReader reader, int table, ChunkPlan plan, int chunk, Provenance provenance) {
    Epoch.Table entry = shift.epoch().tables().get(table);
    Contents staged = entry.state().followed();
    RowShaper shaper = new RowShaper(entry.route(), staged, provenance);
    long[] rows = {0};
    LongConsumer tell =
        count ->
            shift.report(new Report.RowsCopied(shift.number(), table, count, plan.estimatedRows()));
    tell.accept(0);
    try (TableWriter writer = sink.openChunkWriter(entry.route(), entry.state())) {
      reader.read(
          entry.source(),
          plan,
          chunk,
          row -> {
            writer.write(shaper.shape(row, "insert"));
            if (++rows[0] % ROWS_PER_REPORT == 0) {
              tell.accept(ROWS_PER_REPORT);
            }
          });
      shaper.reportReplaced(shift::count);
      reader.report(shift::count);
      shift.throwIfEnded();
      ByteString files = new ByteString(writer.finish());
      tell.accept(rows[0] % ROWS_PER_REPORT);
      shift.send(new Message.Chunk(shift.number(), table, plan, chunk, rows[0], files), () -> {});
    }
  }
}
