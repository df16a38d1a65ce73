package io.urutau.operator;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionReview;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.javaoperatorsdk.webhook.admission.AdmissionController;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the admission webhook, and the operator's health probes and metrics, over TLS. */
final class WebhookServer {
  private static final Logger LOG = LoggerFactory.getLogger(WebhookServer.class);

  /**
   * The API server accepts objects of up to 3 MiB, and a review contains both the old and the new
   * object.
   */
  private static final int MAX_BYTES = 8 << 20;

  private final KubernetesSerialization json = new KubernetesSerialization();
  private final AdmissionController<CdcPipeline> controller;

  private WebhookServer(AdmissionValidator admission) {
    controller = new AdmissionController<>(admission);
    json.registerKubernetesResource(CdcPipeline.class);
  }

  static void start(
      OperatorSettings settings,
      AdmissionValidator admission,
      BooleanSupplier healthy,
      Supplier<MetricSnapshots> metrics)
      throws IOException, GeneralSecurityException {
    // This property is the only way to make the JDK's server drop a client that stalls.
    System.setProperty("sun.net.httpserver.maxReqTime", "10");
    String certificate = settings.certificates().resolve("tls.crt").toString();
    String key = settings.certificates().resolve("tls.key").toString();
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(SSLUtils.keyManagers(null, certificate, null, key, "RSA", "", null, null), null, null);
    HttpsServer server = HttpsServer.create(settings.address(), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.createContext("/validate", new WebhookServer(admission)::validate);
    server.createContext("/readyz", probe(() -> true));
    server.createContext("/healthz", probe(healthy));
    server.createContext("/metrics", exchange -> replyWithMetrics(exchange, metrics.get()));
    server.start();
  }

  private static HttpHandler probe(BooleanSupplier holds) {
    return exchange ->
        reply(
            exchange,
            holds.getAsBoolean() ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_UNAVAILABLE,
            "{}");
  }

  private void validate(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readNBytes(MAX_BYTES);
    try {
      AdmissionReview review =
          json.unmarshal(new ByteArrayInputStream(body), AdmissionReview.class);
      reply(exchange, HttpURLConnection.HTTP_OK, json.asJson(controller.handle(review)));
    } catch (RuntimeException e) {
      // Log only the exception's class, since its message may quote a spec with a password.
      LOG.warn("an admission review failed with {}", e.getClass().getName());
      reply(exchange, HttpURLConnection.HTTP_INTERNAL_ERROR, "{}");
    }
  }

  private static void replyWithMetrics(HttpExchange exchange, MetricSnapshots metrics)
      throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Content-Type", PrometheusTextFormatWriter.CONTENT_TYPE);
      exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, 0);
      PrometheusTextFormatWriter.create().write(exchange.getResponseBody(), metrics);
    }
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    try (exchange) {
      byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }
}
