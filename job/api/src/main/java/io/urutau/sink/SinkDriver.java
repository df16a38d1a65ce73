package io.urutau.sink;

import io.urutau.error.ErrorCode;
import io.urutau.plan.SinkPlan;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The entry point of a sink connector, which {@link java.util.ServiceLoader} finds. Loading a
 * driver must be cheap.
 */
public interface SinkDriver {
  /** Maps each value of {@code sink.type} that this driver serves to its keys in pipeline.yaml. */
  Map<String, SinkSpec> specs();

  /** The driver's own errors and warnings, which {@code urutau explain} lists. */
  List<ErrorCode> codes();

  /**
   * Creates the sink. It does not connect yet, and creates nothing in the destination.
   *
   * @param pipeline the name under which the state is stored, which a rename does not change
   * @param scratch a local folder for caches that may be lost at any time. It may not exist yet,
   *     and other sinks, in this process or another, may be given the same folder
   */
  Sink open(String pipeline, SinkPlan plan, Path scratch);
}
