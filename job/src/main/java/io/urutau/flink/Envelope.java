package io.urutau.flink;

import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import java.io.Serializable;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;

/** An {@link Order} or a {@link Report} on its way between the JobManager and a task. */
record Envelope(Serializable content) implements SourceEvent, OperatorEvent {
  static Order order(Object event) {
    return (Order) ((Envelope) event).content();
  }

  static Report report(Object event) {
    return (Report) ((Envelope) event).content();
  }

  /** Flink may log an event, so the content stays out. */
  @Override
  public String toString() {
    return content.getClass().getSimpleName();
  }
}
