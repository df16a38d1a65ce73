package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import io.urutau.engine.watch.Roster;
import java.util.function.Consumer;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.operators.coordination.OperatorEventGateway;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** A task's way to the JobManager. */
final class TaskUplink implements Uplink {
  private final Consumer<Envelope> out;
  private final Consumer<Throwable> crashes;

  private TaskUplink(Consumer<Envelope> out, Consumer<Throwable> crashes) {
    this.out = out;
    this.crashes = crashes;
  }

  /** To be called on the task's own thread, whose log lines it sends too from now on. */
  static Uplink open(Run run, int slot, Consumer<Envelope> out, Consumer<Throwable> crashes) {
    Uplink uplink = new TaskUplink(out, crashes);
    run.journal(
            Roster.slotName(run.plan().pipeline(), slot),
            entry -> uplink.tell(new News.Logged(entry)))
        .enter();
    return uplink;
  }

  /** The same for an operator that has a {@link WorkerLink}. */
  static Uplink open(Run run, StreamOperatorParameters<Message> operator) {
    OperatorEventGateway gateway =
        operator
            .getOperatorEventDispatcher()
            .getOperatorEventGateway(operator.getStreamConfig().getOperatorID());
    Environment task = operator.getContainingTask().getEnvironment();
    return open(
        run,
        task.getTaskInfo().getIndexOfThisSubtask(),
        gateway::sendEventToCoordinator,
        task::failExternally);
  }

  @Override
  public void report(Report report) {
    out.accept(new Envelope(report));
  }

  @Override
  public void tell(News news) {
    out.accept(new Envelope(news));
  }

  @Override
  public void crash(Throwable failure) {
    crashes.accept(failure);
  }
}
