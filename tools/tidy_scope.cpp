// A plugin for clang-tidy, which keeps its checks out of system headers, as clangd does. clang-tidy reports nothing
// there, but several checks walk the whole syntax tree, and that would load all of a precompiled header.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include <memory>
#include <string>
#include <vector>

namespace {

struct scope_setter : clang::ASTConsumer {
    void HandleTranslationUnit(clang::ASTContext& context) override {
        std::vector<clang::Decl*> scope;
        for (clang::Decl* each : context.getTranslationUnitDecl()->noload_decls())
            if (!context.getSourceManager().isInSystemHeader(each->getLocation())) scope.push_back(each);
        context.setTraversalScope(scope);
    }
};

struct plugin : clang::PluginASTAction {
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
        return std::make_unique<scope_setter>();
    }
    bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
    ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<plugin> registration("scope", "keeps checks out of system headers");

}  // namespace
