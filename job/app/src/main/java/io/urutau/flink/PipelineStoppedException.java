package io.urutau.flink;

import io.urutau.error.UrutauException;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * Fails the job so that Flink does not restart it.
 *
 * <p>Flink's own {@code SuppressRestartsException} does that too, but its message says nothing of
 * its cause. Flink wraps this exception twice, and its Kubernetes operator keeps only the first two
 * causes of a failure. So this one has to carry the coded message itself.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
final class PipelineStoppedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  PipelineStoppedException(UrutauException error) {
    super(error.getMessage(), error);
  }
}
