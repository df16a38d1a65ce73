package io.urutau.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The entry point of {@code urutau-operator.jar}. */
public final class OperatorMain {
  private static final Logger LOG = LoggerFactory.getLogger(OperatorMain.class);
  private static final int THREADS = 8;

  private OperatorMain() {}

  public static void main(String[] arguments) {
    try {
      start(OperatorSettings.of(System.getenv()));
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      LOG.error("the operator cannot start", e);
      System.exit(1);
    }
  }

  private static void start(OperatorSettings settings)
      throws IOException, GeneralSecurityException {
    KubernetesClient client = new KubernetesClientBuilder().build();
    if (!client.supports(OwnedResources.FLINK_VERSION, OwnedResources.FLINK_KIND)) {
      LOG.error(
          "this cluster has no FlinkDeployment resource type; install the Flink Kubernetes Operator");
      System.exit(1);
    }
    Operator operator =
        new Operator(
            all -> all.withKubernetesClient(client).withConcurrentReconciliationThreads(THREADS));
    PipelineReconciler reconciler = new PipelineReconciler(client, settings);
    operator.register(
        reconciler,
        controller -> {
          if (!settings.namespaces().isEmpty()) {
            controller.settingNamespaces(settings.namespaces());
          }
        });
    operator.installShutdownHook(Duration.ofSeconds(5));
    operator.start();
    WebhookServer.start(
        settings,
        new AdmissionValidator(client, settings.connectors()),
        operator.getRuntimeInfo()::allEventSourcesAreHealthy,
        () -> OperatorMetrics.of(reconciler.pipelines()));
    LOG.info(
        "watching {}", settings.namespaces().isEmpty() ? "all namespaces" : settings.namespaces());
  }
}
