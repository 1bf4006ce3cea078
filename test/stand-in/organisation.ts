import { WriteLimit } from "./rate-limits.ts";
import { Repository } from "./repository.ts";
import { installationShape, installedRepositoryShape, teamShape, userShape } from "./shapes.ts";

/** Every App gets these, whatever it subscribes to. */
const ALWAYS_SENT = ["installation", "installation_repositories"];

/** An account, its teams, and the App's installation on it. Logins and slugs ignore case. */
export class Organisation {
  installed = true;
  repositories = [];
  teams = new Map();
  owners = new Set();

  constructor(github, login, { type = "Organization" } = {}) {
    Object.assign(this, { github, login, type, installationId: github.nextId() });
    this.permissions = { ...github.app.permissions };
    this.events = [...github.app.events];
    this.rateLimit = { limit: github.rateLimit, remaining: github.rateLimit, reset: 0 };
    // GitHub gives GraphQL a quota of its own. Unless a test asks for that, it spends the same one, which is stricter.
    const limit = github.graphqlRateLimit;
    this.graphqlRateLimit = limit && { limit, remaining: limit, reset: 0 };
    if (github.writesAMinute) this.limitWrites(github.writesAMinute);
    if (type === "User") this.owners.add(login.toLowerCase());
  }

  /** As if other work had spent the rest of this hour's quota. */
  setQuota({ remaining, resetsInSeconds = 3600 }) {
    Object.assign(this.rateLimit, { remaining, reset: Math.floor(Date.now() / 1000) + resetsInSeconds });
  }

  /** Refuses writes beyond `count` in any window, until `writeLimit` is cleared. */
  limitWrites(count = 80, { windowMs = 60_000 } = {}) {
    this.writeLimit = new WriteLimit(count, windowMs);
    return this.writeLimit;
  }

  /** Those that the App is installed on. */
  get selectedRepositories() {
    return this.repositories.filter(({ selected }) => selected);
  }

  createRepository(name, files, options) {
    const repo = new Repository(this, name, files, options);
    this.repositories.push(repo);
    return repo;
  }

  team(slug) {
    return this.teams.get(slug.toLowerCase());
  }

  createTeam(slug, { members = [], pending = [], parent, hidden = false } = {}) {
    const states = [...members.map((login) => [login, "active"]), ...pending.map((login) => [login, "pending"])];
    const team = { id: this.github.nextId(), slug: slug.toLowerCase(), parent: parent && this.team(parent), hidden };
    team.members = new Map(states.map(([login, state]) => [login.toLowerCase(), state]));
    this.teams.set(team.slug, team);
  }

  deleteTeam(slug) {
    const team = this.team(slug);
    for (const doomed of this.#withDescendants(team)) this.teams.delete(doomed.slug);
    this.emit("team", { action: "deleted", team: teamShape(team) });
  }

  addMember(slug, login, { pending = false } = {}) {
    this.team(slug).members.set(login.toLowerCase(), pending ? "pending" : "active");
    if (!pending) this.#emitMembership("added", slug, login);
  }

  removeMember(slug, login) {
    this.team(slug).members.delete(login.toLowerCase());
    this.#emitMembership("removed", slug, login);
  }

  /** An owner is an admin of every repository. Taking it away here removes them from the organisation. */
  setOwner(login, isOwner) {
    this.owners[isOwner ? "add" : "delete"](login.toLowerCase());
    const membership = { user: userShape(login), role: "admin", state: "active" };
    this.emit("organization", { action: isOwner ? "member_added" : "member_removed", membership });
  }

  /** Each member's state, those of child teams included. */
  membersOf(team) {
    const states = this.#withDescendants(team).flatMap(({ members }) => [...members]);
    return new Map([...states, ...states.filter(([, state]) => state === "active")]);
  }

  install() {
    this.installed = true;
    this.#emitInstallation("created");
  }

  uninstall() {
    this.#emitInstallation("deleted");
    this.installed = false;
  }

  suspend() {
    this.suspendedAt = this.github.clock.timestamp();
    this.#emitInstallation("suspend");
  }

  unsuspend() {
    this.suspendedAt = undefined;
    this.#emitInstallation("unsuspend");
  }

  /** An owner accepts the permissions that the App now asks for. */
  acceptPermissions() {
    this.permissions = { ...this.github.app.permissions };
    this.#emitInstallation("new_permissions_accepted");
  }

  /** Adds a repository to the installation, or takes it out. */
  select(repo, selected = true) {
    repo.selected = selected;
    const changed = [installedRepositoryShape(repo)];
    this.emit("installation_repositories", {
      action: selected ? "added" : "removed",
      installation: installationShape(this),
      repository_selection: "selected",
      repositories_added: selected ? changed : [],
      repositories_removed: selected ? [] : changed,
    });
  }

  emit(event, payload, sender = "admin-one") {
    if (!this.installed || ![...ALWAYS_SENT, ...this.events].includes(event)) return;
    this.github.webhooks.emit(event, {
      installation: { id: this.installationId },
      organization: this.type === "Organization" ? userShape(this.login, this.type) : undefined,
      sender: userShape(sender),
      ...payload,
    });
  }

  #emitInstallation(action) {
    const repositories = this.selectedRepositories.map(installedRepositoryShape);
    this.emit("installation", { action, installation: installationShape(this), repositories });
  }

  #emitMembership(action, slug, login) {
    this.emit("membership", { action, scope: "team", member: userShape(login), team: teamShape(this.team(slug)) });
  }

  #withDescendants(team) {
    const children = [...this.teams.values()].filter(({ parent }) => parent === team);
    return [team, ...children.flatMap((child) => this.#withDescendants(child))];
  }
}
