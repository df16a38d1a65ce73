package io.urutau.sink.iceberg;

import io.urutau.error.UrutauException;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import java.util.Random;
import java.util.function.Supplier;

/**
 * Uses a sink as a run of the engine does, one step at a time. Unlike a real run, it carries on
 * after another run has taken over.
 */
final class SimulatedOwner implements AutoCloseable {

  private final SimulatedSource source;
  private final Supplier<SinkHarness> epochs;
  private SimulatedGeneration run;
  private TableCommit prepared;

  SimulatedOwner(SimulatedSource source, Supplier<SinkHarness> epochs) {
    this.source = source;
    this.epochs = epochs;
  }

  /**
   * Opens an epoch, or writes and commits the changes up to the next commit boundary. It throws any
   * error that a retry cannot fix.
   */
  void step(Random random) {
    try {
      if (run == null) {
        open();
      } else if (prepared == null && run.state().copy() == null && random.nextInt(12) == 0) {
        beginCopy(random.nextBoolean());
      } else {
        prepared = prepared == null ? prepare(random) : prepared;
        run.commit(prepared);
        prepared = null;
      }
    } catch (UrutauException e) {
      if (!e.retryable()) {
        throw e;
      }
      // The same commit is tried again, unless the process dies first.
      if (prepared == null || e.is(SinkCodes.MOVED) || random.nextInt(4) == 0) {
        close();
      }
    }
  }

  @Override
  public void close() {
    if (run != null) {
      run.close();
    }
    run = null;
    prepared = null;
  }

  private void open() {
    run = new SimulatedGeneration(source, epochs.get());
    run.resume();
    if (run.state() == null || (run.state().copy() != null && !source.keyed)) {
      beginCopy(false);
    }
  }

  private void beginCopy(boolean repair) {
    run.beginCopy(run.state() == null ? 0 : run.followed() + 1, repair);
  }

  private TableCommit prepare(Random random) {
    return run.prepare(random, run.followed(), run.followed() + 1 + random.nextInt(2));
  }
}
