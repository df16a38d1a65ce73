package io.urutau.sink;

import io.urutau.state.PipelineRecord;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A base class for a sink that keeps the pipeline record in a {@link StateRegister}. */
public abstract class RegisterSink implements Sink {
  private final StoredValue<PipelineRecord> record;

  protected RegisterSink(String pipeline, StateRegister recordRegister) {
    record = new StoredValue<>(recordRegister, "the record of " + pipeline, PipelineRecord.class);
  }

  /**
   * Keeps the heartbeats of a pipeline with many tables small, with two more registers.
   *
   * @param listRegisters returns the pipeline's register for the name {@code a} or {@code b}
   */
  protected RegisterSink(
      String pipeline,
      StateRegister recordRegister,
      Function<String, StateRegister> listRegisters) {
    ListedRecordRegister register = new ListedRecordRegister(recordRegister, listRegisters);
    record = new StoredValue<>(register, "the record of " + pipeline, register::parse);
  }

  @Override
  public final Optional<PipelineRecord> record() {
    return record.read();
  }

  @Override
  public final void replaceRecord(@Nullable PipelineRecord expected, PipelineRecord next) {
    record.compareAndSet(Function.identity(), expected, next, found -> next);
  }
}
