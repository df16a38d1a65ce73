package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.committer.Committer;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Uplink;
import io.urutau.engine.watch.Supervisor;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs a {@link Committer} in a task, and gives its slot's signs of life. It is made there, and
 * never serialized.
 */
final class CommitterOperator extends AbstractStreamOperator<Message>
    implements OneInputStreamOperator<Message, Message> {
  private static final long serialVersionUID = 1L;

  private final transient Uplink uplink;
  private final transient Committer committer;
  private final transient FlinkMetrics shown;

  CommitterOperator(Run run, StreamOperatorParameters<Message> parameters) {
    super(parameters);
    uplink = TaskUplink.open(run, parameters);
    committer = new Committer(run.openSink(), run.scratch(), uplink);
    shown = new FlinkMetrics(getMetricGroup());
    parameters
        .getOperatorEventDispatcher()
        .registerEventHandler(getOperatorID(), event -> obey(Envelope.order(event)));
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Flink ends the timer with the task.
  public void open() {
    News alive =
        new News.Alive(
            getContainingTask()
                .getEnvironment()
                .getTaskManagerInfo()
                .getTaskManagerExternalAddress());
    uplink.tell(alive);
    long interval = Supervisor.TICK.toMillis();
    getProcessingTimeService()
        .scheduleWithFixedDelay(time -> uplink.tell(alive), interval, interval);
  }

  @Override
  public void processElement(StreamRecord<Message> element) {
    committer.accept(element.getValue());
  }

  @Override
  public void close() throws Exception {
    committer.close();
    super.close();
  }

  private void obey(Order order) {
    if (order instanceof Order.Show show) {
      show.totals().forEach(shown::show);
    } else {
      committer.obey(order);
    }
  }
}
