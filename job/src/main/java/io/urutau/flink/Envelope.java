package io.urutau.flink;

import io.urutau.engine.control.Control;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import java.io.Serializable;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;

/**
 * An {@link Order}, a {@link Report} or {@link News} on its way between the JobManager and a task.
 */
record Envelope(Serializable content) implements SourceEvent, OperatorEvent {
  static Order order(Object event) {
    return (Order) ((Envelope) event).content();
  }

  /** Hands what a task has sent to whoever it is for. */
  static void deliver(Object event, int slot, Control control) {
    Serializable content = ((Envelope) event).content();
    if (content instanceof News news) {
      control.hear(slot, news);
    } else {
      control.coordinator().hear(slot, (Report) content);
    }
  }

  /** Figures that miss a task are no reason to restart it. */
  @Override
  public boolean isLossTolerant() {
    return content instanceof Order.Show;
  }

  /** Flink may log an event, so the content stays out. */
  @Override
  public String toString() {
    return content.getClass().getSimpleName();
  }
}
